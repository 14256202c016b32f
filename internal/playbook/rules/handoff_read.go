package rules

import (
	"slices"

	"huddle/internal/playbook/markdown"
)

// handoffSynonyms returns the other headings that the columns of handoffs and tasks are read under.
func handoffSynonyms() map[string][]string {
	return map[string][]string{
		"from": {"source", "sender", "from_agent", "from_dept", "from_department", "requested_by"},
		"to": {
			"agent", "receiver", "recipient", "to_agent", "to_dept", "to_department",
			"assignee", "assigned_to", "owner",
		},
		"action": {"task", "action_required", "action_needed", "request", "description", "what", "handoff", "message"},
		"status": {statusSynonym},
	}
}

func handoffSchema() tableSchema {
	return tableSchema{
		title:    "Cross-Department Handoffs",
		columns:  []string{"Date", "From", "To", "Action", "Status", "Product"},
		required: []string{"from", "to", "action"},
		synonyms: handoffSynonyms(),
	}
}

// taskSchema describes a department's pending tasks, which need not say who asked.
func taskSchema() tableSchema {
	return tableSchema{
		columns:  []string{"Agent", "Task", "Source", "Status"},
		required: []string{"agent", "task"},
		synonyms: map[string][]string{"agent": {"assignee", "assigned_to", "owner"}},
	}
}

// readDispatch reads the handoffs and escalations of every file that may hold them.
func (b *Board) readDispatch() {
	b.readHandoffs(PipelineFile, b.tables(PipelineFile, handoffSchema()))
	files := slices.DeleteFunc(b.markdownIn("dispatch"), func(file string) bool {
		return file == DeptHaltFile || file == GeneralFile
	})
	for _, file := range append(files, GeneralFile) {
		b.checkOrphanRows(file, handoffSchema(), taskSchema(), escalationSchema())
		b.readHandoffs(file, b.tables(file, handoffSchema()))
		b.readHandoffs(file, slices.DeleteFunc(b.tables(file, taskSchema()), handoffSchema().matches))
		b.checkUnreadTables(file, handoffSchema(), taskSchema(), escalationSchema())
	}
	b.checkUnreadTables(PipelineFile, handoffSchema(), pipelineSchema())
	b.checkOrphanRows(BlockersFile, blockerSchema())
	b.readEscalations(append(files, GeneralFile, BlockersFile))
}

func (b *Board) readHandoffs(file string, tables []markdown.Table) {
	s := handoffSchema()
	for _, t := range tables {
		date := t.Column("date")
		from := s.column(t, "from")
		to := s.column(t, "to")
		action := s.column(t, "action")
		status := statusColumn(t)
		product := t.Column("product")
		b.Handoffs = slices.Grow(b.Handoffs, len(t.Rows))
		for _, row := range t.Rows {
			h := Handoff{
				Place:    Place{file, row.Line},
				Date:     row.Word(date),
				From:     row.Word(from),
				To:       row.Word(to),
				Action:   row.Text(action),
				Product:  b.productName(row.Word(product)),
				Progress: readProgress(row.Text(status)),
			}
			if markdown.Word(h.Action) == "" || file == PipelineFile && b.isPhaseChange(h) {
				continue
			}
			if isStruckOut(h.Action) && h.Status == Pending {
				h.Status = Cancelled
			}
			h.ID = b.handoffID(h)
			h.Remote = len(b.Plan.Remote) > 0 && hasName(b.Plan.Remote, markdown.Key(h.To))
			b.Handoffs = append(b.Handoffs, h)
		}
	}
}

// isPhaseChange reports whether a row goes from one phase to another, as in a product's history.
func (b *Board) isPhaseChange(h Handoff) bool {
	return b.Plan.phaseIndex(h.From) >= 0 && b.Plan.phaseIndex(h.To) >= 0
}

// checkUnreadTables reports each table of no known kind that seems to hold work for an agent.
func (b *Board) checkUnreadTables(file string, known ...tableSchema) {
	for _, t := range b.doc(file).Tables {
		isKnown := slices.ContainsFunc(known, func(s tableSchema) bool { return s.matches(t) })
		if !isKnown && slices.ContainsFunc(t.Rows, func(row markdown.Row) bool { return b.seemsOpenWork(t, row) }) {
			b.report(Conflict, Place{file, t.Line},
				"nobody will see the work in this table; give it the columns From, To, Action and Status")
		}
	}
}

// seemsOpenWork reports whether a row names an agent or a department, and either says that it is open or
// has a receiver and no status.
func (b *Board) seemsOpenWork(t markdown.Table, row markdown.Row) bool {
	namesAgent := false
	isOpen := t.Column("to") >= 0 && statusColumn(t) < 0
	for i := range t.Columns {
		key := markdown.Key(row.Text(i))
		_, isAgent := b.names[key]
		namesAgent = namesAgent || isAgent || b.isDepartment(key) || b.inPlan(key)
		isOpen = isOpen || key != "" && (statusOf(key) == Pending || statusOf(key) == InProgress)
	}
	return namesAgent && isOpen
}
