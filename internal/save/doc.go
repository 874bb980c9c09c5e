// Package save takes the checkpoint before a command, and scans a project as its session begins.
package save
