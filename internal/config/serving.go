package config

import (
	"cmp"
	"os"
	"strconv"

	"huddle/internal/fault"
)

// Serving holds the settings of a hub that other machines reach.
type Serving struct {
	TLSCert     string `toml:"tls_cert"`
	TLSKey      string `toml:"tls_key"`
	BehindProxy bool   `toml:"behind_proxy"` // a proxy in front serves TLS
	PublicURL   string `toml:"public_url"`

	// The address on which a replica listens for the others, and the one that they dial if it differs.
	ReplicaAddr      string `toml:"replica_addr"`
	ReplicaAdvertise string `toml:"replica_advertise"`

	MemberRate int      `toml:"member_rate"` // requests a second
	Drain      Duration `toml:"drain"`       // between failing health checks and closing
}

// loadServing lets the environment override the settings, and makes their paths absolute.
func (s *Serving) loadServing(home Home) (err error) {
	for variable, path := range map[string]*string{"HUDDLE_TLS_CERT": &s.TLSCert, "HUDDLE_TLS_KEY": &s.TLSKey} {
		if value := os.Getenv(variable); value != "" {
			*path, err = absolute(value, "")
		} else if *path != "" {
			*path, err = home.Resolve(*path)
		}
		if err != nil {
			return err
		}
	}
	if value := os.Getenv("HUDDLE_BEHIND_PROXY"); value != "" {
		if s.BehindProxy, err = strconv.ParseBool(value); err != nil {
			return fault.New(fault.Invalid, "HUDDLE_BEHIND_PROXY must be true or false, not %q", value)
		}
	}
	if s.MemberRate < 0 {
		return fault.New(fault.Invalid, "%s: member_rate must be a number of requests a second, above 0",
			home.Settings())
	}
	s.PublicURL = cmp.Or(os.Getenv("HUDDLE_PUBLIC_URL"), s.PublicURL)
	s.ReplicaAddr = cmp.Or(os.Getenv("HUDDLE_REPLICA_ADDR"), s.ReplicaAddr)
	s.ReplicaAdvertise = cmp.Or(os.Getenv("HUDDLE_REPLICA_ADVERTISE"), s.ReplicaAdvertise)
	return nil
}
