package enrol

import (
	"encoding/json"

	"huddle/internal/hub/worksync"
)

// clonesDir holds a file for each repository whose team has had other clones.
const clonesDir = "clones"

// otherClones is the content of such a file.
type otherClones struct {
	Team      string                   `json:"team"`
	Checkouts []worksync.KnownCheckout `json:"checkouts"`
}

// OtherClones returns the checkouts of other clones that a repository last knew of in a team. They can so be
// named as not compared when the hub has lost their work, or is not running.
func (l List) OtherClones(commonDir, teamName string) []worksync.KnownCheckout {
	var stored otherClones
	if err := readEntry(l.Home.Entry(clonesDir, commonDir), &stored); err != nil || stored.Team != teamName {
		return nil
	}
	return stored.Checkouts
}

// SetOtherClones replaces what [List.OtherClones] returns.
func (l List) SetOtherClones(commonDir, teamName string, checkouts []worksync.KnownCheckout) error {
	if len(checkouts) == 0 {
		return l.drop(clonesDir, commonDir)
	}
	data, err := json.Marshal(otherClones{Team: teamName, Checkouts: checkouts})
	if err != nil {
		return err
	}
	return l.put(clonesDir, commonDir, data)
}
