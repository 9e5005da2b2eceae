// Package faults holds only tests. They run the real command against real
// PostgreSQL and S3 servers, break something, and compare the table with what
// package model says it should hold.
//
// The command has no hooks for them. Each process reaches PostgreSQL through a
// proxy that can stop it at any statement, and the store through the rig's.
//
// A short run is the default. The flag -long gives the long one, and -seed
// other histories. See docs/development.md.
package faults
