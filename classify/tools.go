package classify

import "github.com/hermes-sh/hermes-sh/classify/internal/intent"

// ToolReads reports whether the name of a tool that an agent calls directly,
// such as list_deleted_files, says that it only looks.
func ToolReads(name string) bool { return intent.ActOf(name) == intent.Reads }

// ToolDestroys reports whether such a name, as in delete_project or removeMember, says that it destroys something.
func ToolDestroys(name string) bool { return intent.ActOf(name) == intent.Destroys }
