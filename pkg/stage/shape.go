package stage

// Shaped is a Source whose settings give its records their ids and dates, and
// that may never sweep. Each listing remembers the Shape in which it was read,
// so that a change neither doubles records nor makes them stale.
type Shaped interface {
	Source
	Shape() Shape
}

// Shape stands for settings. Only digests of its texts are stored.
type Shape struct {
	// IDs and Dates change when a record may get another id, or another date.
	IDs, Dates string
	// Part changes when other records are taken from the same input. In a flow
	// that counts as a change of IDs, but lone jobs may each take a part.
	Part string
	// Place tells lone jobs apart whose listings have the same names. If it is
	// empty, no listing is taken to be one that the job has read before.
	Place string
	// IsWhole says that each source is swept whole, which removes any old ids.
	IsWhole bool
	// IsSwept says that each listing is swept of its own old ids.
	IsSwept bool
	// Settings names those that give ids, and HowToSweep says how to have old ids removed.
	// Both are for the message that refuses new ids.
	Settings, HowToSweep string
}
