package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"harvest/internal/starter"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// lacksScheme matches host.tld/path and host:port.
var lacksScheme = regexp.MustCompile(`^([^/]*@)?(localhost|[\w-]+(\.[\w-]+)+)(/.|:\d+($|/))`)

func (in *invocation) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [DIR] [OAI-URL]",
		Short: "Start a project: a flow, its stylesheet and a test, for sample records or an OAI-PMH repository",
		Long: "Start a project in DIR, or in this folder: a flow, its stylesheet and a test. Nothing is overwritten.\n" +
			"The flow reads sample records or, given an address, that OAI-PMH repository.",
		Args: cobra.MaximumNArgs(2),
	}
	var project starter.Project
	flags := command.Flags()
	address := flags.String("oai-url", "", "the repository's address, if it is not an argument")
	flags.StringVar(&project.SearchURL, "es-url", "", "load this Elasticsearch or OpenSearch, such as http://localhost:9200, in place of files")
	flags.StringVar(&project.Index, "index", "", "with --es-url, the index (default the folder's name)")
	command.RunE = func(_ *cobra.Command, args []string) error {
		for _, arg := range args {
			given := &project.Dir
			if strings.Contains(arg, "://") {
				given = address
			} else if lacksScheme.MatchString(arg) {
				return badUsage(errors.New("an address starts with http:// or https://; for a folder with a name like a server's, start with ./"))
			}
			if *given != "" {
				return badUsage(errors.New("give one folder and one address, which starts with http:// or https://"))
			}
			*given = arg
		}
		project.Dir = cmp.Or(project.Dir, ".")
		if *address != "" {
			project.Provider = starter.NewProvider(*address)
			if err := in.askProvider(project.Provider); err != nil {
				return err
			}
		}
		return in.writeProject(project)
	}
	return command
}

// askProvider only warns of one that does not answer, as it may be down for now or reachable from elsewhere.
func (in *invocation) askProvider(provider *starter.Provider) error {
	env := in.quietEnv()
	env.Outages.Patience = operatorPatience
	err := provider.Ask(in.intake, in.kinds, env)
	if err == nil || errors.As(err, new(stage.UsageError)) || in.intake.Err() != nil {
		return err
	}
	fmt.Fprintf(in.Stderr, "The repository did not say what it offers, so the flow asks for %s. Check the address.\n  %s\n",
		printable(cmp.Or(provider.Prefix, "oai_dc")), printable(err.Error()))
	return nil
}

func (in *invocation) writeProject(project starter.Project) error {
	files, err := project.Files()
	if err == nil {
		err = project.CheckIndex(in.intake, in.kinds, in.quietEnv())
	}
	if err != nil {
		return badUsage(err)
	}
	written, err := starter.Write(project.Dir, files)
	if err != nil {
		return err
	} else if in.asJSON {
		return record.WriteLine(in.Stdout, map[string]any{"flow": written[0], "files": written})
	}
	var next strings.Builder
	if filepath.Clean(project.Dir) != "." {
		fmt.Fprintf(&next, "  cd %s\n", shellWord(project.Dir))
	}
	if project.Provider != nil {
		next.WriteString("  harvest run --limit 10    # a trial on a few records\n")
	}
	next.WriteString("  harvest run\n  harvest test\n")
	_, err = fmt.Fprint(in.Stdout, printable(fmt.Sprintf("Wrote %s and %s. Next:\n\n%s", written[0], plural(len(written)-1, "other file"), &next)))
	return err
}
