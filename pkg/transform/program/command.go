package program

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"harvest/internal/redact"
)

// command is how to start the program.
type command struct {
	path, dir string
	args, env []string
	// files are what the results depend on.
	files []string
	// redactor keeps what pass-env gave the program out of what is quoted from it.
	redactor *strings.Replacer
}

// ordinaryVariables say where things are, and hold no secret. Any other
// variable might, as a flow can take a password from any.
var ordinaryVariables = strings.Fields(`PATH HOME USER LOGNAME TMPDIR TZ LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE
	LD_LIBRARY_PATH SSL_CERT_FILE SSL_CERT_DIR PYTHONPATH PYTHONHOME VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION
	JAVA_HOME CLASSPATH NODE_PATH PERL5LIB RUBYLIB GEM_HOME GEM_PATH`)

// shortestSecret spares values such as "1" from being blotted out everywhere.
const shortestSecret = 6

func newCommand(settings Settings, dir string) (c *command, err error) {
	parser := shellwords.NewParser()
	parser.ParseEnv, parser.ParseBacktick = false, false
	c = &command{env: []string{"PYTHONUTF8=1"}}
	switch c.args, err = parser.Parse(settings.Command); {
	case err != nil:
		return nil, errors.New("command: a quote is not closed, or a bracket is not quoted")
	case parser.Position >= 0:
		return nil, errors.New("command: no shell runs it, so put pipes and redirections in a script")
	case len(c.args) == 0:
		return nil, errors.New("command: it names no program")
	}
	if c.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := c.findFiles(settings.DependsOn); err != nil {
		return nil, err
	}
	var secrets []string
	for _, name := range slices.Concat(ordinaryVariables, settings.PassEnv) {
		value, isSet := os.LookupEnv(name)
		if isSet {
			c.env = append(c.env, name+"="+value)
		}
		if !slices.Contains(ordinaryVariables, name) {
			secrets = append(secrets, value)
		}
	}
	c.redactor = newRedactor(secrets)
	return c, nil
}

// newRedactor knows each line of a secret, since the program is quoted line by line.
func newRedactor(secrets []string) *strings.Replacer {
	lines := strings.FieldsFunc(strings.Join(secrets, "\n"), func(c rune) bool { return c == '\n' || c == '\r' })
	return redact.Secrets(slices.DeleteFunc(lines, func(line string) bool { return len(line) < shortestSecret }))
}

// findFiles takes the first argument that is a file for the script, even after a program
// that is one itself, since that may wrap an interpreter. A later one may be a file that the program writes.
func (c *command) findFiles(dependsOn []string) (err error) {
	program := c.args[0]
	if strings.Contains(program, "/") {
		program = c.resolve(program)
		c.files = append(c.files, program)
	}
	if c.path, err = exec.LookPath(program); err != nil {
		return fmt.Errorf("command: %w", err)
	}
	for _, arg := range c.args[1:] {
		if info, err := os.Stat(c.resolve(arg)); err == nil && info.Mode().IsRegular() {
			c.files = append(c.files, c.resolve(arg))
			break
		}
	}
	for _, path := range dependsOn {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return fmt.Errorf("depends-on: %s is not a file", path)
		}
	}
	c.files = append(c.files, dependsOn...)
	return nil
}

func (c *command) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}
