package config

// Sealed is a Config whose fields cannot be reached from outside this module,
// so that handing one out promises nothing about them.
type Sealed struct{ config *Config }

// Seal wraps c.
func Seal(c *Config) Sealed { return Sealed{c} }

// Unseal returns what Seal wrapped, or nil for the zero Sealed.
func Unseal(s Sealed) *Config { return s.config }
