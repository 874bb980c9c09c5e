// Package gather looks up what policy needs to know of a command besides its text. The packages beneath it
// each know one subject, and this one makes findings of what they say.
package gather
