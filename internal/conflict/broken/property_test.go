package broken_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"huddle/internal/conflict/broken"
)

// A dialect writes small programs in one language. In its texts, NAME stands for a function's name and N for its
// number.
type dialect struct {
	homes      [2]string // the files that can have the functions
	homeFrame  string    // such a file, with BODY for its functions
	definition string
	app        string // the file that uses them
	appFrame   string
	use        string
	decoys     []string // they hold the name, and are no use of it
}

var dialects = []dialect{
	{
		homes: [2]string{"lib/a.go", "lib/b.go"}, homeFrame: "package lib\nBODY",
		definition: "func NAME(x int) int {\n\treturn x * N\n}\n",
		app:        "lib/app.go", appFrame: "package lib\nBODY", use: "var _ = NAME(1)\n",
		decoys: []string{"// NAME(1)\n", "var _ = `\nNAME(1)`\n", "func _(NAME func(int)) { NAME(1) }\n"},
	},
	{
		homes: [2]string{"lib/a.py", "lib/b.py"}, homeFrame: "import os\nBODY",
		definition: "def NAME(x):\n    return x * N + 1\n",
		app:        "app.py", appFrame: "from lib.a import *\nBODY", use: "print(NAME(1))\n",
		decoys: []string{"# NAME(1)\n", "'''\nNAME(1)\n'''\n", "def f(NAME):\n    NAME(1)\n"},
	},
	{
		homes: [2]string{"lib/a.js", "lib/b.js"}, homeFrame: "'use strict';\nBODY",
		definition: "exports.NAME = function (x) {\n  return x * N;\n};\n",
		app:        "app.js", appFrame: "const a = require('./lib/a');\nBODY", use: "a.NAME(1);\n",
		decoys: []string{"/* a.NAME(1) */\n", "log(`a.NAME(1)`);\n", "run((NAME) => NAME(1));\n"},
	},
	{
		homes: [2]string{"lib/a.ts", "lib/b.ts"}, homeFrame: "export {};\nBODY",
		definition: "export const NAME = (x: number): number => x * N;\n",
		app:        "app.ts", appFrame: "import * as a from './lib/a';\nBODY", use: "a.NAME(1);\n",
		decoys: []string{"// a.NAME(1)\n", "log(/a.NAME(1)/);\n", "function f(a: Other) { a.NAME(1); }\n"},
	},
	{
		homes: [2]string{"src/a.rs", "src/b.rs"}, homeFrame: "use std::fmt;\nBODY",
		definition: "pub fn NAME(x: u8) -> u8 {\n    x * N\n}\n",
		app:        "src/main.rs", appFrame: "use crate::a::*;\nBODY", use: "fn f() { NAME(1); }\n",
		decoys: []string{"/// NAME(1)\n", "const S: &str = r#\"NAME(1)\"#;\n", "fn g() { let NAME = 1; NAME }\n"},
	},
	{
		homes: [2]string{"A.java", "B.java"}, homeFrame: "package p;\nclass A {\nBODY}\n",
		definition: "  static int NAME(int x) { return x * N; }\n",
		app:        "App.java", appFrame: "package p;\nclass App {\nBODY}\n", use: "  int f() { return A.NAME(1); }\n",
		decoys: []string{"  // A.NAME(1)\n", "  String s = \"A.NAME(1)\";\n", "  int g(int NAME) { return NAME; }\n"},
	},
	{
		homes: [2]string{"lib/a.rb", "lib/b.rb"}, homeFrame: "module A\nBODY\nend\n",
		definition: "  def self.NAME(x)\n    x * N\n  end\n",
		app:        "app.rb", appFrame: "require 'a'\nBODY", use: "A.NAME(1)\n",
		decoys: []string{"# A.NAME(1)\n", "def f\n  <<~X\n    A.NAME(1)\n  X\nend\n", "def g(NAME)\n  NAME\nend\n"},
	},
}

// A fate is what one side does to a function.
type fate int

const (
	kept fate = iota
	renamed
	removed
	moved
	fateCount
)

const functionCount = 4

func nameOf(n int) string { return fmt.Sprintf("step_%c", 'a'+n) }

func fill(text, name string, n int) string {
	return strings.NewReplacer("NAME", name, "N", fmt.Sprint(n+2)).Replace(text)
}

// write returns a program whose functions have had some fates, and whose app has a body.
func (d dialect) write(fates [functionCount]fate, app string) files {
	var bodies [2]string
	for n, f := range fates {
		switch f {
		case kept:
			bodies[0] += fill(d.definition, nameOf(n), n)
		case renamed:
			bodies[0] += fill(d.definition, "new_"+nameOf(n), n)
		case moved:
			bodies[1] += fill(d.definition, nameOf(n), n)
		default:
		}
	}
	return files{
		d.homes[0]: strings.Replace(d.homeFrame, "BODY", bodies[0], 1),
		d.homes[1]: strings.Replace(d.homeFrame, "BODY", bodies[1], 1),
		d.app:      strings.Replace(d.appFrame, "BODY", app, 1),
	}
}

// Two checkouts change at random, one at a time. After each change, one Finder must report just the functions
// that one has renamed or removed and that the other really uses.
func TestRandomWorkBreaksJustWhereAUseHasLostItsDefinition(t *testing.T) {
	for seed, d := range dialects {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		var fates [functionCount]fate
		var lines [functionCount]string
		h := &history{base: d.write(fates, "")}
		finder := broken.NewFinder(h)
		definer, user := h.work("a", h.base), h.work("b", h.base)
		for step := range 300 {
			if n := random.IntN(functionCount); random.IntN(2) == 0 {
				fates[n] = fate(random.IntN(int(fateCount)))
				definer = h.work("a", d.write(fates, ""))
			} else {
				choices := append([]string{d.use, d.use, ""}, d.decoys...)
				lines[n] = fill(choices[random.IntN(len(choices))], nameOf(n), n)
				user = h.work("b", d.write([functionCount]fate{}, strings.Join(lines[:], "")))
			}
			if got, want := find(t, finder, definer, user), d.breaks(fates, lines); got != want {
				t.Fatalf("%s, step %d, with the fates %v and the lines %q:\nfound %q\nwant  %q",
					d.app, step, fates, lines, got, want)
			}
		}
	}
}

// breaks describes what a program's fates and an app's lines should give, as [find] does.
func (d dialect) breaks(fates [functionCount]fate, lines [functionCount]string) string {
	var all []string
	before, _, _ := strings.Cut(d.appFrame, "BODY")
	for n, f := range fates {
		newName := ""
		if f == renamed {
			newName = "new_" + nameOf(n)
		}
		if lines[n] == fill(d.use, nameOf(n), n) && (f == renamed || f == removed) {
			all = append(all, fmt.Sprintf("%s>%s %s:%d", nameOf(n), newName, d.app, 1+strings.Count(before, "\n")))
		}
		before += lines[n]
	}
	return strings.Join(all, ", ")
}
