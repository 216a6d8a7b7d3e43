// Command bench times the provider against kubectl, in one run. docs/performance.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"text/tabwriter"
)

func main() {
	providerDir := flag.String("provider", "build", "the folder that holds the provider")
	objects := flag.Int("objects", 1000, "objects in the comparison with kubectl")
	large := flag.Int("large", 10_000, "objects in the test of scale; 0 leaves it out")
	profiles := flag.Int("profiles", 100, "profiles to split the objects into, in a further run; 0 leaves it out")
	baseline := flag.Bool("kubectl", true, "time kubectl too")
	settings := flag.String("settings", "", "further arguments for the provider block, such as concurrency=16")
	runs := flag.Int("runs", 3, "runs of the provider on the smaller size, of which each step's median counts")
	flag.Parse()

	dir, err := filepath.Abs(*providerDir)
	if err != nil {
		log.Fatal(err)
	}
	b := bench{providerDir: dir, settings: *settings, runs: max(*runs, 1)}
	if err := b.report(*objects, *large, *profiles, *baseline); err != nil {
		log.Fatal(err)
	}
}

func (b bench) report(objects, large, profiles int, baseline bool) error {
	ours, err := b.median(objects)
	if err != nil {
		return err
	}
	var kubectl []measurement
	if baseline {
		if kubectl, err = b.kubectl(objects); err != nil {
			return err
		}
	}
	err = table(fmt.Sprintf("%d objects", objects), ours, "kubectl", kubectl, true)
	for _, size := range [][2]int{{large, 1}, {objects, profiles}} {
		if size[0] == 0 || size[1] == 0 || err != nil {
			continue
		}
		var other []measurement
		if other, err = b.terraform(size[0], size[1]); err == nil {
			err = table(fmt.Sprintf("%d objects in %d profiles", size[0], size[1]), other, "above", ours, false)
		}
	}
	return err
}

// table prints each step beside a reference: as how many times faster it is, or else how many
// times as long it takes.
func table(title string, rows []measurement, referenceName string, reference []measurement, faster bool) error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintf(out, "\n%s\ttime\trequests\tprovider's peak memory\t%s\tratio\n", title, referenceName)
	for i, row := range rows {
		comparison := "\t"
		if reference != nil {
			ratio, word := row.seconds/reference[i].seconds, "as long"
			if faster {
				ratio, word = 1/ratio, "faster"
			}
			comparison = fmt.Sprintf("%.2f s, %d requests\t%.1fx %s", reference[i].seconds, reference[i].requests, ratio, word)
		}
		_, rowErr := fmt.Fprintf(out, "%s\t%.2f s\t%d\t%d MB\t%s\n", steps[i], row.seconds, row.requests, row.peakBytes>>20, comparison)
		err = errors.Join(err, rowErr)
	}
	return errors.Join(err, out.Flush())
}
