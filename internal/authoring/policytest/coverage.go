package policytest

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/cover"

	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

// Coverage is how much of one of the team's files the tests and scenarios ran.
type Coverage struct {
	File       string `json:"file"`
	Covered    int    `json:"covered_lines"`
	NotCovered []int  `json:"not_covered"`
}

// Percent is the share of the team's lines that the tests and scenarios ran. With no lines it is 100.
func Percent(files ...Coverage) float64 {
	covered, all := 0, 0
	for _, file := range files {
		covered, all = covered+file.Covered, all+file.Covered+len(file.NotCovered)
	}
	if all == 0 {
		return 100
	}
	return 100 * float64(covered) / float64(all)
}

func coverageOf(source policyfile.Source, report cover.Report) (files []Coverage) {
	for _, name := range slices.Sorted(maps.Keys(source.Files)) {
		lines := report.Files[name]
		if lines == nil {
			continue
		}
		file := Coverage{File: filepath.Join(source.Dir, name)}
		for line := range strings.Count(source.Files[name], "\n") + 2 {
			if lines.IsNotCovered(line) {
				file.NotCovered = append(file.NotCovered, line)
			} else if lines.IsCovered(line) {
				file.Covered++
			}
		}
		files = append(files, file)
	}
	return files
}
