// Package resources saves the databases, remotes and clusters that a command may change, and says what is not saved.
package resources
