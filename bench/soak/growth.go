package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"huddle/bench/rig"
)

// A gauge is one of the hub's metrics that must stay flat.
type gauge struct {
	name, metric string
	unit, slack  float64 // it may grow by a tenth and this many units
}

func gauges() []gauge {
	return []gauge{
		{"memory, MB", "process_resident_memory_bytes", 1e6, 5},
		{"descriptors", "process_open_fds", 1, 10},
		{"goroutines", "go_goroutines", 1, 10},
	}
}

// A sample holds the value of each gauge.
type sample []float64

func measure(ctx context.Context, h *rig.Hub) (s sample, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, h.URL+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+h.Token)
	resp, err := h.HTTP.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	for _, g := range gauges() {
		_, rest, _ := strings.Cut(string(page), "\n"+g.metric+" ")
		rest, _, _ = strings.Cut(rest, "\n")
		value, _ := strconv.ParseFloat(rest, 64) // 0 where the system does not tell
		s = append(s, value/g.unit)
	}
	return s, err
}

// checkGrowth prints each gauge's median in each quarter of the samples, and compares
// the last with the second: in the first, the process is still warming up.
func checkGrowth(samples []sample, out io.Writer) (err error) {
	for i, g := range gauges() {
		var medians []float64
		for quarter := range slices.Chunk(samples, len(samples)/4) {
			var values []float64
			for _, s := range quarter {
				values = append(values, s[i])
			}
			slices.Sort(values)
			medians = append(medians, values[len(values)/2])
		}
		fmt.Fprintf(out, "%-12s by quarter since the last kill: %.0f\n", g.name, medians)
		if medians[3] > 1.1*medians[1]+g.slack {
			err = errors.Join(err, fmt.Errorf("%s grew from %.0f to %.0f", g.name, medians[1], medians[3]))
		}
	}
	return err
}
