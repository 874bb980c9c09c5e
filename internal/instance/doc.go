// Package instance has what one process of hermes-sh works with: its settings, its flags, its session and its store.
package instance
