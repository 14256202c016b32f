package api

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"huddle/internal/hub"
	"huddle/internal/rpc"
	"huddle/internal/server"
)

const (
	pathBackup  = "/v1/backup"
	pathRestore = "/v1/restore" // its body is the backup, so its options are in the query

	// failureTrailer holds the [rpc.Failure] of a backup that could not be finished.
	failureTrailer = "Huddle-Failure"
)

type backupRequest struct {
	Team string `json:"team"` // "" means all
}

// RestoreOptions say what to do with a backup.
type RestoreOptions struct {
	Team    string // the only one to restore; "" means all
	Replace bool   // teams that the hub has already
}

func (s Service) serveBackup(w http.ResponseWriter, r *http.Request) {
	var req backupRequest
	if err := decode(w, r, new(ownerOnly(pathBackup)), &req); err != nil {
		server.Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/gzip")
	w.Header().Set("Trailer", failureTrailer)
	if err := s.Hub.Backup(r.Context(), w, req.Team); err != nil {
		failure, _ := json.Marshal(rpc.FailureOf(err)) // a failure always encodes
		w.Header().Set(failureTrailer, string(failure))
	}
}

func (s Service) serveRestore(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	opts := RestoreOptions{Team: query.Get("team"), Replace: query.Get("replace") == "true"}
	contents, err := s.Restore(r.Context(), r.Body, opts)
	if err != nil {
		server.Fail(w, err)
		return
	}
	_ = json.NewEncoder(w).Encode(contents) // nobody is left to tell if this fails
}

// Backup is [hub.Hub.Backup].
func (c *Client) Backup(ctx context.Context, w io.Writer, only string) error {
	body, _ := json.Marshal(backupRequest{Team: only}) // a string always encodes
	resp, err := c.send(ctx, pathBackup, "", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(w, resp.Body); err != nil {
		return err
	}
	var failure rpc.Failure
	if json.Unmarshal([]byte(resp.Trailer.Get(failureTrailer)), &failure) == nil {
		return failure.Err()
	}
	return nil
}

// Restore has the hub store a backup, all of it or none.
func (c *Client) Restore(
	ctx context.Context, backup io.Reader, opts RestoreOptions,
) (contents hub.Contents, err error) {
	query := url.Values{"team": {opts.Team}, "replace": {strconv.FormatBool(opts.Replace)}}
	resp, err := c.send(ctx, pathRestore+"?"+query.Encode(), "", backup)
	if err != nil {
		return contents, err
	}
	defer resp.Body.Close()
	err = json.NewDecoder(resp.Body).Decode(&contents)
	return contents, err
}
