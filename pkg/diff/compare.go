package diff

import (
	"slices"
	"sort"
)

// mostPairs bounds the pairs of lines for which the shortest diff is worked out, since each pair
// takes time and memory.
const mostPairs = 250_000

// change replaces the lines before[I1:I2] with after[J1:J2].
type change struct{ I1, I2, J1, J2 int }

// match is a line that is both before[A] and after[B].
type match struct{ A, B int }

// compare returns the changed ranges, in order. Equal ends are trimmed, and a large middle is first
// split at lines that occur once on each side.
func compare(before, after []string) []change {
	c := comparer{before: before, after: after}
	c.compare(0, len(before), 0, len(after))
	return c.changes
}

type comparer struct {
	before, after []string
	changes       []change
}

func (c *comparer) compare(i1, i2, j1, j2 int) {
	for i1 < i2 && j1 < j2 && c.before[i1] == c.after[j1] {
		i1, j1 = i1+1, j1+1
	}
	for i1 < i2 && j1 < j2 && c.before[i2-1] == c.after[j2-1] {
		i2, j2 = i2-1, j2-1
	}
	before, after := c.before[i1:i2], c.after[j1:j2]
	switch {
	case len(before) == 0 || len(after) == 0:
		c.add(i1, i2, j1, j2)
	case len(before)*len(after) <= mostPairs:
		c.shortest(i1, i2, j1, j2)
	default:
		anchors := uniqueMatches(before, after)
		if len(anchors) == 0 {
			c.byPosition(i1, i2, j1, j2)
			return
		}
		i, j := i1, j1
		for _, anchor := range anchors {
			c.compare(i, i1+anchor.A, j, j1+anchor.B)
			i, j = i1+anchor.A+1, j1+anchor.B+1
		}
		c.compare(i, i2, j, j2)
	}
}

// shortest keeps a longest common subsequence. Of several, it takes one that changes lines in place.
func (c *comparer) shortest(i1, i2, j1, j2 int) {
	width := j2 - j1 + 1
	table := make([]int32, (i2-i1+1)*width)
	// common is the number of lines that can be kept from before[i] and after[j] on.
	common := func(i, j int) *int32 { return &table[(i-i1)*width+j-j1] }
	for i := i2 - 1; i >= i1; i-- {
		for j := j2 - 1; j >= j1; j-- {
			if c.before[i] == c.after[j] {
				*common(i, j) = *common(i+1, j+1) + 1
			} else {
				*common(i, j) = max(*common(i+1, j), *common(i, j+1))
			}
		}
	}
	i, j := i1, j1
	for i < i2 && j < j2 {
		nextI, nextJ := i+1, j+1
		if c.before[i] != c.after[j] {
			switch *common(i, j) {
			case *common(i+1, j+1):
			case *common(i+1, j):
				nextJ = j
			default:
				nextI = i
			}
			c.add(i, nextI, j, nextJ)
		}
		i, j = nextI, nextJ
	}
	c.add(i, i2, j, j2)
}

// byPosition pairs lines by their number. That is always a correct diff, if not the shortest.
func (c *comparer) byPosition(i1, i2, j1, j2 int) {
	for ; i1 < i2 && j1 < j2; i1, j1 = i1+1, j1+1 {
		if c.before[i1] != c.after[j1] {
			c.add(i1, i1+1, j1, j1+1)
		}
	}
	c.add(i1, i2, j1, j2)
}

func (c *comparer) add(i1, i2, j1, j2 int) {
	last := len(c.changes) - 1
	switch {
	case i1 == i2 && j1 == j2:
	case last >= 0 && c.changes[last].I2 == i1:
		c.changes[last].I2, c.changes[last].J2 = i2, j2
	default:
		c.changes = append(c.changes, change{I1: i1, I2: i2, J1: j1, J2: j2})
	}
}

// uniqueMatches returns the longest series of lines that occur once on each side, in one order.
func uniqueMatches(before, after []string) []match {
	inBefore, inAfter := uniquePositions(before), uniquePositions(after)
	var matches []match
	var previous, tails []int // a longest increasing subsequence, by patience sorting
	for i, line := range before {
		j, shared := inAfter[line]
		if !shared || j < 0 || inBefore[line] < 0 {
			continue
		}
		pile := sort.Search(len(tails), func(k int) bool { return matches[tails[k]].B > j })
		if pile == len(tails) {
			tails = append(tails, 0)
		}
		tails[pile] = len(matches)
		matches, previous = append(matches, match{A: i, B: j}), append(previous, -1)
		if pile > 0 {
			previous[tails[pile]] = tails[pile-1]
		}
	}
	if len(tails) == 0 {
		return nil
	}
	var series []match
	for k := tails[len(tails)-1]; k >= 0; k = previous[k] {
		series = append(series, matches[k])
	}
	slices.Reverse(series)
	return series
}

// uniquePositions maps each line to its position, or to -1 if it occurs more than once.
func uniquePositions(lines []string) map[string]int {
	positions := make(map[string]int, len(lines))
	for i, line := range lines {
		if _, seen := positions[line]; seen {
			i = -1
		}
		positions[line] = i
	}
	return positions
}
