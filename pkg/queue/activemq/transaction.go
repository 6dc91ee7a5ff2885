package activemq

import "github.com/go-stomp/stomp/v3/frame"

// A session has one transaction at a time, so one name serves for all.
const transactionName = "t"

// committed wraps frames in a transaction that takes effect.
func committed(frames ...*frame.Frame) []*frame.Frame { return transaction(frames, frame.COMMIT) }

// aborted wraps frames in a transaction that is rolled back.
func aborted(frames ...*frame.Frame) []*frame.Frame { return transaction(frames, frame.ABORT) }

func transaction(frames []*frame.Frame, ending string) []*frame.Frame {
	all := make([]*frame.Frame, 0, len(frames)+2)
	all = append(append(append(all, frame.New(frame.BEGIN)), frames...), frame.New(ending))
	for _, f := range all {
		f.Header.Add(frame.Transaction, transactionName)
	}
	return all
}
