package registry

import (
	"context"

	"harvest/pkg/record"
)

// completeVersions counts the arrivals' parts, and raises a record's complete
// version when they cover the whole.
func (s *step) completeVersions(ctx context.Context) error {
	var owners [][]any
	for _, c := range s.clearUps {
		if s.records.isStored(c.owner) {
			owners = append(owners, s.ownerKey(c.owner))
		}
	}
	if _, err := s.parts.load(ctx, s.tx, partsByOwner, owners); err != nil {
		return err
	}
	covered := make(map[partKey]coverage)
	for _, r := range s.arrivals {
		row := s.recordOf(ownerOf(r))
		if !row.complete.Before(r.Version) {
			continue
		}
		isWhole, err := s.cover(covered, r)
		if err != nil {
			return err
		}
		if isWhole {
			s.raiseComplete(row, r)
		}
	}
	for key, parts := range covered {
		s.parts.put(&partRow{target: s.target, partKey: key, parts: parts.String()})
	}
	for part := range s.parts.all {
		if !s.records.get(part.owner).complete.Before(part.version) {
			s.parts.remove(part)
		}
	}
	return nil
}

// cover adds r's part to those of its version.
func (s *step) cover(covered map[partKey]coverage, r *record.Record) (isWhole bool, err error) {
	if r.Part == "" {
		return true, nil
	}
	key := partKey{ownerOf(r), r.Version}
	if covered[key] == nil {
		covered[key] = coverage{}
		if stored := s.parts.get(key); stored != nil {
			if covered[key], err = parseCoverage(stored.parts); err != nil {
				return false, err
			}
		}
	}
	steps, err := r.Part.Steps()
	if err != nil {
		return false, err
	}
	return covered[key].add(steps), nil
}

func (s *step) raiseComplete(row *recordRow, last *record.Record) {
	row.complete = last.Version
	switch {
	case !last.Filtered:
		row.clearUp = clearUpDue
	case row.clearUp != clearUpConfirmed:
		row.clearUp = clearUpFiltered
	}
	s.records.put(row)
}
