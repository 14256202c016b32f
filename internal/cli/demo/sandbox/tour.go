package sandbox

// The panes' agents, and their roles.
const (
	left      = "erin"
	leftRole  = "frontend"
	right     = "finn"
	rightRole = "backend"
)

// A Line is something to type as one of the agents.
type Line struct {
	Agent string `json:"agent"`
	Text  string `json:"text"`
}

// A Tour is a series of lines to suggest. Its last line brings an alert, whichever tours came before.
type Tour struct {
	Kind  string `json:"kind"` // of that alert
	Title string `json:"title"`
	Lines []Line `json:"lines"`
}

func tours() []Tour {
	return []Tour{
		{Kind: "overlap", Title: "Overlap", Lines: []Line{
			{left, "edit src/cart.py"},
			{right, "edit src/cart.py"},
		}},
		{Kind: "duplicate", Title: "Duplicate", Lines: []Line{
			{left, "Add discount codes to the shopping basket"},
			{right, "Support discount codes in the shopping basket"},
		}},
		{Kind: "context", Title: "Handoff", Lines: []Line{
			{left, "note: src/search.py must never query the live database"},
			{right, "read src/search.py"},
		}},
		{Kind: "message", Title: "Message", Lines: []Line{
			{right, "tell erin The cart is yours, I will wait"},
			{left, "Who is on src/cart.py?"},
		}},
		{Kind: "ticket", Title: "Ticket", Lines: []Line{
			{left, "I'm blocked: the orders API is down. Can someone in backend fix it urgently?"},
			{right, "read src/orders.py"},
		}},
	}
}

// A NextStep is a command for the visitor's own repository.
type NextStep struct {
	Command string `json:"command"`
	Does    string `json:"does"`
}

// NextSteps returns what to run after the demo.
func NextSteps() []NextStep {
	return []NextStep{
		{"huddle init", "wires your agents' clients, for every worktree"},
		{"huddle ui", "shows the team, live"},
		{"huddle conflicts", "compares your worktrees now, with no set-up"},
	}
}
