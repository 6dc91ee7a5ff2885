package stage

import (
	"fmt"
	"strconv"
	"time"
)

// Delay is the type of a delay setting: a duration such as 250ms or, as in the
// Java loader, a bare number of milliseconds.
type Delay time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Delay) UnmarshalText(text []byte) error {
	spelled := string(text)
	if _, err := strconv.Atoi(spelled); err == nil {
		spelled += "ms"
	}
	duration, err := time.ParseDuration(spelled)
	if err != nil || duration < 0 {
		return fmt.Errorf("%q is neither a duration such as 250ms nor a number of milliseconds", text)
	}
	*d = Delay(duration)
	return nil
}

func (d Delay) String() string { return time.Duration(d).String() }
