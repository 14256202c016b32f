// Delay is a cable as a program, for a test that needs one in another network
// namespace. It prints the address that it listens on, and runs until it is killed.
//
//	delay FROM TO DURATION
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"time"

	"huddle/internal/testbed/cable"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: delay FROM TO DURATION")
	}
	d, err := time.ParseDuration(os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	l, err := new(net.ListenConfig).Listen(context.Background(), "tcp", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	c := cable.On(l, os.Args[2])
	c.Delay(d)
	fmt.Println(c.Addr())
	select {}
}
