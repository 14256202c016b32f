package team

import "time"

// A TicketAction is what a [TicketRequest] asks for.
type TicketAction string

// The actions on tickets.
const (
	OpenTicket   TicketAction = "open"   // Text; To and Urgent are optional
	TakeTicket   TicketAction = "take"   // ID
	CloseTicket  TicketAction = "close"  // ID; Text is the outcome
	ReopenTicket TicketAction = "reopen" // ID
	ListTickets  TicketAction = "list"
)

// A TicketRequest opens, takes, closes, reopens or lists tickets.
type TicketRequest struct {
	Action TicketAction `json:"action"`
	ID     string       `json:"id,omitempty"`
	Text   string       `json:"text,omitempty"`
	To     Name         `json:"to,omitempty"`
	Urgent bool         `json:"urgent,omitempty"`
}

// A Ticket is an escalation that someone must take and close.
type Ticket struct {
	ID      string    `json:"id"`
	Status  string    `json:"status"` // open, taken or closed
	Text    string    `json:"text"`
	Note    string    `json:"note,omitempty"` // the id of the note that it came from
	Urgent  bool      `json:"urgent,omitempty"`
	Opener  Name      `json:"opener"`
	Opened  time.Time `json:"opened"`
	To      Name      `json:"to"` // an agent, a role, Everyone or the Person
	Taker   Name      `json:"taker,omitempty"`
	Closer  Name      `json:"closer,omitempty"`
	Closed  time.Time `json:"closed,omitzero"`
	Outcome string    `json:"outcome,omitempty"`

	Seq       Seq  `json:"-"` // of the event that opened it
	RoutedAt  Seq  `json:"-"` // alerts from before this are out of date
	Forgotten bool `json:"-"` // it only keeps its number from being used again
}

// The values of a ticket's Status.
const (
	StatusOpen   = "open"
	StatusTaken  = "taken"
	StatusClosed = "closed"
)
