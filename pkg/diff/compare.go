package diff

import (
	"slices"
	"sort"

	"github.com/pmezard/go-difflib/difflib"
)

// matcherBudget bounds the pairs of lines given to go-difflib, whose time grows with their number
// and, on repetitive input, faster still.
const matcherBudget = 250_000

// compare returns the changed ranges, in order. It gives go-difflib only what differs: equal ends
// are trimmed, and a large middle is first split at lines that occur once on each side.
func compare(before, after []string) []difflib.OpCode {
	c := comparer{before: before, after: after}
	c.compare(0, len(before), 0, len(after))
	return c.changes
}

type comparer struct {
	before, after []string
	changes       []difflib.OpCode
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
	case len(before)*len(after) <= matcherBudget:
		for _, op := range difflib.NewMatcherWithJunk(before, after, false, nil).GetOpCodes() {
			if op.Tag != 'e' {
				c.add(i1+op.I1, i1+op.I2, j1+op.J1, j1+op.J2)
			}
		}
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
		c.changes = append(c.changes, difflib.OpCode{I1: i1, I2: i2, J1: j1, J2: j2})
	}
}

// uniqueMatches returns the longest series of lines that occur once on each side, in one order.
func uniqueMatches(before, after []string) []difflib.Match {
	inBefore, inAfter := uniquePositions(before), uniquePositions(after)
	var matches []difflib.Match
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
		matches, previous = append(matches, difflib.Match{A: i, B: j}), append(previous, -1)
		if pile > 0 {
			previous[tails[pile]] = tails[pile-1]
		}
	}
	if len(tails) == 0 {
		return nil
	}
	var series []difflib.Match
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
