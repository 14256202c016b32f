// Peer gives one kind of work to a server that is already running, Huddle or another system, so that
// they can be compared under one driver. Start the server on an empty store.
//
//	go run ./bench/peer -work activity -url http://127.0.0.1:7477/mcp -token "$(cat mcp-token)"
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"huddle/bench/rig"
)

const callers = 32

func main() {
	log.SetFlags(0)
	name := flag.String("work", "", "the `kind` of work:"+describeWorkloads())
	url := flag.String("url", "", "the server's endpoint for that work")
	token := flag.String("token", "", "a bearer token, if the server needs one")
	span := flag.Duration("time", 3*time.Second, "length of the run")
	flag.Parse()
	w, ok := findWorkload(*name)
	if !ok || *url == "" {
		log.Fatal("give -work and -url; -h lists the kinds of work")
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}
	times, err := drive(context.Background(), endpoint{client: client, url: *url, token: *token}, w, *span)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, %d callers  %v\n", w.name, callers, times)
}

func drive(ctx context.Context, server endpoint, w workload, span time.Duration) (rig.Times, error) {
	endpoints := make([]endpoint, callers)
	for caller := range endpoints {
		endpoints[caller] = server
		if w.overMCP {
			if err := endpoints[caller].openSession(ctx, agent(caller)); err != nil {
				return rig.Times{}, err
			}
		}
	}
	return rig.Drive(callers, span, func(caller, n int) error {
		_, err := endpoints[caller].post(ctx, w.request(caller, n), w.success)
		return err
	})
}
