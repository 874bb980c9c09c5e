package rules

// Traits say how policy may treat what a rule finds. The zero value is the cautious
// one: only a person allows it, and neither a sandbox nor a checkpoint covers it.
// Package classify has the same fields, and says what each means.
type Traits struct {
	Waivable      bool
	Harm          Harm
	Local         bool
	EndsAtTargets bool
	Undoable      bool
}

// Harm is where a rule's damage lands.
type Harm string

// The kinds of harm.
const (
	HarmAnywhere        Harm = ""
	HarmSystem          Harm = "system"
	HarmFiles           Harm = "files"
	HarmServices        Harm = "services"
	HarmFilesOrServices Harm = "files-or-services"
	HarmSecrets         Harm = "secrets"
)

// The combinations that the rules use.
var (
	onSystem      = Traits{Waivable: true, Harm: HarmSystem, Local: true}
	onFiles       = Traits{Waivable: true, Harm: HarmFiles, Local: true}
	onTargets     = Traits{Waivable: true, Harm: HarmFiles, Local: true, EndsAtTargets: true}
	undoable      = Traits{Waivable: true, Harm: HarmFiles, Local: true, EndsAtTargets: true, Undoable: true}
	onSharedFiles = Traits{Waivable: true, Harm: HarmFiles}
	onService     = Traits{Waivable: true, Harm: HarmServices}
	onData        = Traits{Waivable: true, Harm: HarmFilesOrServices}
	unreadCode    = Traits{Waivable: true, Harm: HarmFilesOrServices, Local: true}
	leaking       = Traits{Waivable: true, Harm: HarmSecrets}
)
