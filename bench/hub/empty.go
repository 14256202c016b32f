package main

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// serveEmpty serves a typed tool that does nothing, with the SDK's defaults for a
// stateless server that answers in JSON.
func serveEmpty() error {
	type input struct {
		Action string `json:"action"`
		Target string `json:"target"`
	}
	type output struct {
		OK bool `json:"ok"`
	}
	s := mcp.NewServer(&mcp.Implementation{Name: "empty", Version: "1"}, nil)
	mcp.AddTool(
		s,
		&mcp.Tool{Name: "report_activity"},
		func(context.Context, *mcp.CallToolRequest, input) (*mcp.CallToolResult, output, error) {
			return nil, output{true}, nil
		},
	)
	l, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("{\"addr\":%q}\n", l.Addr())
	return http.Serve(
		l,
		mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s },
			&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}),
	)
}
