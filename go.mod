module github.com/hermes-sh/hermes-sh

go 1.26.0

require mvdan.cc/sh/v3 v3.15.0

require (
	github.com/aymanbagabas/go-udiff v0.4.2 // indirect
	github.com/creack/pty v1.1.24 // indirect
	github.com/gobwas/glob v1.1.0 // indirect
	github.com/klauspost/compress v1.20.5 // indirect
	github.com/sashabaranov/go-openai v1.44.0 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/term v0.48.0 // indirect
)
