package console

import (
	"crypto/rand"
	"sync"

	"harvest/internal/live"
)

// aliases stand, in links and forms, for the names in the settings that hold a
// secret. They are random, so that no guess at a password can be tried on one.
type aliases struct{ byName, names sync.Map }

// writePath is for a link or a form.
func (c *Console) writePath(path live.Path) string {
	return path.Map(func(name string) string {
		if c.hideInSettings(name) == name {
			return name
		}
		alias, _ := c.aliases.byName.LoadOrStore(name, "hidden-"+rand.Text())
		c.aliases.names.Store(alias, name)
		return alias.(string)
	}).String()
}

// readPath undoes writePath.
func (c *Console) readPath(text string) (live.Path, error) {
	path, err := live.ParsePath(text)
	return path.Map(func(alias string) string {
		if name, isAlias := c.aliases.names.Load(alias); isAlias {
			return name.(string)
		}
		return alias
	}), err
}
