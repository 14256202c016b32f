package rules

import (
	"io/fs"
	"slices"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/playbook/markdown"
)

// A Product is one thing that moves through the pipeline.
type Product struct {
	Name       string `json:"name"`
	File       string `json:"file"`  // its STATE.md, which may not exist yet
	Phase      string `json:"phase"` // as the plan spells it, unless Parked
	Parked     bool   `json:"parked,omitempty"`
	LastActor  string `json:"last_actor"`
	Autonomous bool   `json:"autonomous_build,omitempty"`
	Turn       *Turn  `json:"turn,omitempty"` // it may have expired
	Bugs       []Bug  `json:"bugs,omitempty"` // the active ones of priority P0 and P1
	Remaining  string `json:"remaining,omitempty"`
	Idea       string `json:"idea,omitempty"` // what it is to be, in the words of whoever started it

	openBugs    []Bug                 // of every priority
	clearedBugs map[string]clearedBug // the latest with each text
	phase       Phase
	phaseAt     Place
	assumed     bool    // no file gives its phase
	listed      []Place // its rows in the pipeline
}

// noneValue is what the files say where there is no agent, turn or bug.
const noneValue = "none"

func pipelineSchema() tableSchema {
	return tableSchema{
		title:    "Active Products",
		columns:  []string{"Last Updated", "Product", "Phase"},
		required: []string{"product", "phase"},
	}
}

func (b *Board) readProducts() {
	for _, e := range b.list("products") {
		if !e.Type().IsRegular() {
			b.readProduct(b.newProduct(e.Name()))
		}
	}
	b.checkOrphanRows(PipelineFile, pipelineSchema(), handoffSchema())
	for _, t := range b.tables(PipelineFile, pipelineSchema()) {
		for _, row := range t.Rows {
			name := row.Word(t.Column("product"))
			at := Place{PipelineFile, row.Line}
			if key := markdown.Key(name); key == "" || key == noneValue || isStruckOut(name) {
				continue
			}
			p := b.products[productKey(name)]
			if p == nil {
				if !validName(name) {
					b.fail(at, "%q cannot be the name of a folder in products", name)
					continue
				}
				p = b.newProduct(name)
			}
			p.listed = append(p.listed, at)
			b.setPhase(p, row.Word(t.Column("phase")), at)
		}
	}
	b.Products = slices.DeleteFunc(b.Products, func(p *Product) bool {
		_, hasFile := b.original[p.File]
		if p.Phase == "" && (hasFile || p.listed != nil) {
			b.assumePhase(p)
		}
		if p.Phase == "" {
			delete(b.products, productKey(p.Name))
		}
		return p.Phase == ""
	})
}

// assumePhase puts a product that has no phase, but has turns or bugs, in the first phase with turns.
// So a playbook can use turns and bugs without using the pipeline.
func (b *Board) assumePhase(p *Product) {
	at := Place{p.File, 1}
	d := b.doc(p.File)
	i := slices.IndexFunc(b.Plan.Phases, func(ph Phase) bool { return len(ph.Turns) > 0 })
	if i < 0 || p.Bugs == nil && stateFields(d, "last_actor") == nil {
		b.fail(at, `%s has no phase; add a line such as "- phase: %s"`, p.Name, b.Plan.Phases[0].Name)
		return
	}
	b.setPhase(p, b.Plan.Phases[i].Name, at)
	p.assumed = true
	b.report(
		Warning,
		at,
		`%s has no phase, so it takes turns and cannot advance; add a line such as "- phase: %s"`,
		p.Name,
		p.Phase,
	)
}

// productKey normalizes a product's name, so that "MyApp" in the pipeline matches the folder my-app.
func productKey(name string) string { return strings.ReplaceAll(markdown.Key(name), "_", "") }

func validName(name string) bool {
	return fs.ValidPath(name) && productKey(name) != "" && name[0] != '.' && !strings.ContainsAny(name, "/\\:\r\n")
}

func (b *Board) newProduct(name string) *Product {
	p := &Product{Name: name, File: "products/" + name + "/STATE.md", LastActor: noneValue}
	if other := b.products[productKey(name)]; other != nil {
		b.fail(Place{p.File, 1}, "this product's name cannot be told from %s; rename one", other.Name)
	}
	b.products[productKey(name)] = p
	b.Products = append(b.Products, p)
	return p
}

// setPhase records what one place says of a product's phase.
func (b *Board) setPhase(p *Product, text string, at Place) {
	if text == "" {
		return
	}
	name, _, _ := strings.Cut(text, " (")
	var phase Phase
	i := b.Plan.phaseIndex(name)
	key := markdown.Key(name)
	switch {
	case i >= 0:
		phase = b.Plan.Phases[i]
	case slices.Contains([]string{"killed", "archived", "paused", "deferred", "completed"}, key):
		phase.Name = strings.ToUpper(key)
	default:
		phase.Name = text
		b.fail(at, "%q is not a phase; use one of %s's, or add it there", text, PlanFile)
	}
	if p.Phase == "" {
		p.Phase = phase.Name
		p.Parked = i < 0
		p.phase = phase
		p.phaseAt = at
	} else if p.Phase != phase.Name {
		b.fail(at, "%s is in %s here but in %s at %s; make them agree", p.Name, phase.Name, p.Phase, p.phaseAt)
	}
}

// stateFields returns the lines of a STATE.md that set a key. YAML fences are the
// state if they give a phase or a last actor that the rest of the file does not,
// and are otherwise examples. A line after a single # is a title or a comment.
func stateFields(d *markdown.Doc, key string) (found []markdown.Field) {
	has := func(key string, yaml bool) bool {
		return slices.ContainsFunc(d.Fields, func(f markdown.Field) bool {
			return f.Key == key && f.YAML == yaml && f.Heading != 1
		})
	}
	onlyInYAML := func(key string) bool { return has(key, true) && !has(key, false) }
	yaml := onlyInYAML("phase") || onlyInYAML("last_actor")
	for _, f := range d.Fields {
		if f.Key == key && f.Heading != 1 && (yaml || !f.YAML) {
			found = append(found, f)
		}
	}
	return found
}

// state returns the value of a key in a product's file, and where it is.
func (b *Board) state(p *Product, key string) (string, Place) {
	fields := stateFields(b.doc(p.File), key)
	if len(fields) == 0 {
		return "", Place{p.File, 1}
	}
	for _, f := range fields[1:] {
		if markdown.Key(f.Value) != markdown.Key(fields[0].Value) {
			b.fail(Place{p.File, f.Line}, "%s is %q here but %q on line %d; keep one",
				key, f.Value, fields[0].Value, fields[0].Line)
		}
	}
	return markdown.Word(fields[0].Value), Place{p.File, fields[0].Line}
}

func (b *Board) readProduct(p *Product) {
	phase, at := b.state(p, "phase")
	b.setPhase(p, phase, at)
	if fields := stateFields(b.doc(p.File), "remaining"); len(fields) > 0 {
		p.Remaining = fields[0].Value
	}
	if fields := stateFields(b.doc(p.File), "idea"); len(fields) > 0 {
		p.Idea = fields[0].Value
	}
	switch actor, at := b.state(p, "last_actor"); markdown.Key(actor) {
	case "", noneValue, "null":
	case "ceo_approved", "ceo", Person:
		p.LastActor = Person
	default:
		a, err := b.Agent(actor)
		p.LastActor = a.Name
		// If no agent has a file, any word is a valid name. A word followed by a remark is not.
		hasRemark := a.File == "" && strings.ContainsAny(actor, " \t(/,")
		if err != nil || hasRemark || strings.Contains(actor, "|") {
			b.fail(at, "last_actor is %q, which is not an agent; write an agent's name or none", actor)
		}
	}
	switch value, at := b.state(p, "autonomous_build"); markdown.Key(value) {
	case "true", "yes", "on":
		p.Autonomous = true
	case "", "false", "no", "off":
	default:
		b.fail(at, "autonomous_build is %q; write true or false", value)
	}
	if value, at := b.state(p, turnKey); value != "" && markdown.Key(value) != noneValue {
		holder, until, _ := strings.Cut(value, " until ")
		expires, err := time.Parse(time.RFC3339, until)
		if err != nil {
			b.fail(at, `%s is not "AGENT until TIME"; delete the line to free the turn`, turnKey)
		}
		p.Turn = &Turn{Product: p.Name, Agent: holder, Expires: expires}
	}
	b.readBugs(p)
}

// Product finds a product by name, in any case. If there is only one, the name
// may be empty.
func (b *Board) Product(name string) (*Product, error) {
	if p := b.products[productKey(name)]; p != nil {
		return p, nil
	}
	if name == "" && len(b.Products) == 1 {
		return b.Products[0], nil
	}
	if name == "" {
		return nil, fault.New(fault.Invalid, "name the product; huddle playbook status lists them")
	}
	return nil, fault.New(fault.NotFound, "there is no product %q; huddle playbook status lists them", name)
}

// Gates returns what must hold for the product to leave its phase.
func (p *Product) Gates() []Gate { return p.phase.Gates }

// setState sets a key on every line of the product's file that has it, and reports whether any has.
func (b *Board) setState(p *Product, key, value string) bool {
	d := b.doc(p.File)
	fields := stateFields(d, key)
	for _, f := range fields {
		if !strings.EqualFold(f.Value, value) {
			d.SetField(f, value)
		}
	}
	return len(fields) > 0
}

// putState is [Board.setState] that adds the key, and the file, if need be.
func (b *Board) putState(p *Product, key, value string) {
	d := b.doc(p.File)
	if d.String() == "" {
		d.Append("# "+p.Name, "",
			"- phase: "+p.Phase, "- last_actor: "+noneValue, "- last_updated: "+b.today(), "- bugs_active: 0")
	}
	if b.setState(p, key, value) {
		return
	}
	if neighbours := slices.Concat(stateFields(d, "last_actor"), stateFields(d, "phase")); len(neighbours) > 0 {
		d.AddField(neighbours[0], key, value)
	} else {
		d.Append("- " + key + ": " + value)
	}
}

// AddProduct starts a product in the first phase. The idea, which may be empty, is in its agents' briefs.
func (b *Board) AddProduct(by, name, idea string) (*Product, error) {
	if _, err := b.authorize(by, ""); err != nil {
		return nil, err
	}
	if !validName(name) || strings.EqualFold(name, All) {
		return nil, fault.New(fault.Invalid, "%q cannot name a product; use a plain folder name", name)
	}
	if p := b.products[productKey(name)]; p != nil {
		return nil, refuse("%s is already in %s", p.Name, p.Phase)
	}
	if err := checkText("", idea); err != nil {
		return nil, err
	}
	p := b.newProduct(name)
	p.Phase = b.Plan.Phases[0].Name
	b.putState(p, "phase", p.Phase)
	if p.Idea = strings.TrimSpace(idea); p.Idea != "" {
		b.putState(p, "idea", p.Idea)
	}
	b.addRow(PipelineFile, pipelineSchema(), b.today(), name, p.Phase)
	return p, nil
}

// productName spells a product's name as its folder does, if it has one.
func (b *Board) productName(name string) string {
	if p := b.products[productKey(name)]; p != nil {
		return p.Name
	}
	return name
}
