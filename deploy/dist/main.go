// Dist builds Huddle's release archives and their checksums. Run it from the top
// of the repository, as make dist does. The same commit gives the same bytes.
package main

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"huddle/internal/version"
)

func main() {
	out := flag.String("out", "dist", "the `folder` for the archives")
	platforms := flag.String("platforms",
		"linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64", "what to build for")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), *out, strings.Fields(*platforms)); err != nil {
		log.Fatalln("dist:", err)
	}
}

func run(ctx context.Context, out string, platforms []string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, p := range platforms {
		system, arch, _ := strings.Cut(p, "/")
		name, data, err := platform{system, arch}.release(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), data, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

type platform struct{ system, arch string }

// release returns the platform's archive, and its name.
func (p platform) release(ctx context.Context) (name string, data []byte, err error) {
	dir, err := os.MkdirTemp("", "huddle-dist-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)
	program, extension, pack := "huddle", ".tar.gz", packTar
	if p.system == "windows" {
		program, extension, pack = "huddle.exe", ".zip", packZip
	}
	built := filepath.Join(dir, program)
	if _, err := p.goCommand(ctx, "build", "-trimpath", "-ldflags=-s -w", "-o", built, "./cmd/huddle"); err != nil {
		return "", nil, err
	}
	info, err := buildinfo.ReadFile(built)
	if err != nil {
		return "", nil, err
	}
	files, err := p.contents(ctx, built)
	if err != nil {
		return "", nil, err
	}
	name = strings.Join([]string{"huddle", version.Release, p.system, p.arch}, "_")
	data, err = pack(name, files, commitTime(info))
	return name + extension, data, err
}

func (p platform) goCommand(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.system, "GOARCH="+p.arch), os.Stderr
	out, err := cmd.Output()
	return string(out), err
}
