package config

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
)

// flagValue only collects: flags are parsed first, but must be applied last.
type flagValue struct {
	setting *Setting
	values  []string
}

func (f *flagValue) String() string { return f.setting.Default }
func (f *flagValue) Type() string   { return f.setting.Type() }

// GetSlice returns what was given, as it does for the lists of pflag.
func (f *flagValue) GetSlice() []string { return f.values }

func (f *flagValue) Set(value string) error {
	if kind := f.Type(); kind != TypeList && kind != TypeMap {
		f.values = nil
	}
	f.values = append(f.values, value)
	return nil
}

// AddFlags declares a flag for each setting.
func (set Set) AddFlags(flags *pflag.FlagSet) {
	flags.SortFlags = false
	for _, s := range set {
		help := s.Help
		if s.Required {
			help += " (required)"
		}
		flag := flags.VarPF(&flagValue{setting: s}, s.Name, "", help)
		if s.Type() == "bool" {
			flag.NoOptDefVal = "true"
		}
	}
}

// FromFlags applies the parsed flags that AddFlags declared, and gives args to
// the setting that takes them.
func (set Set) FromFlags(flags *pflag.FlagSet, args []string) error {
	var problems []error
	for _, s := range set {
		values := flags.Lookup(s.Name).Value.(*flagValue).values
		if s.Args {
			values = append(values, args...)
		}
		if len(values) > 0 {
			if err := s.Assign(Flag, values...); err != nil {
				problems = append(problems, fmt.Errorf("--%s: %w", s.Name, err))
			}
		}
	}
	return errors.Join(problems...)
}
