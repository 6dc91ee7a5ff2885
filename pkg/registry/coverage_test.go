package registry

import (
	"math/rand/v2"
	"testing"

	"harvest/pkg/record"
)

func leaves(random *rand.Rand, path []record.Step) (all [][]record.Step) {
	if len(path) == 3 || len(path) > 0 && random.IntN(2) == 0 {
		return [][]record.Step{path}
	}
	count := 1 + random.IntN(6)
	for i := range count {
		all = append(all, leaves(random, append(path[:len(path):len(path)], record.Step{Index: i + 1, Count: count}))...)
	}
	return all
}

func TestCoverageIsWholeExactlyAtTheLastNewPart(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		parts := leaves(random, nil)
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		c := coverage{}
		for i, part := range parts {
			if i > 0 && c.add(parts[random.IntN(i)]) {
				t.Fatalf("seed %d: a repeated part made it whole", seed)
			}
			if isWhole := c.add(part); isWhole != (i == len(parts)-1) {
				t.Fatalf("seed %d: whole is %v after %d of %d parts", seed, isWhole, i+1, len(parts))
			}
			var err error
			if c, err = parseCoverage(c.String()); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestCoverageOfPartsInOrderStaysSmall(t *testing.T) {
	c := coverage{}
	for i := 1; i < 100_000; i++ {
		c.add([]record.Step{{Index: i, Count: 100_000}})
	}
	if got := c.String(); got != `{"100000":[[1,99999]]}` {
		t.Fatal(got)
	}
}
