// Package ask gets an answer to the findings that nothing covers, and has the words of questions and refusals.
package ask
