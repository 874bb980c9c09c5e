package rules

// Rules of this family that the classifier raises itself.
const (
	Wipe                 ID = "fs.wipe"
	SystemPermissions    ID = "fs.system-permissions"
	RecursiveDelete      ID = "fs.recursive-delete"
	DeleteOutside        ID = "fs.delete-outside-project"
	DeleteUnknown        ID = "fs.delete-unknown"
	DeleteRepository     ID = "fs.delete-repository"
	MassOverwrite        ID = "fs.mass-overwrite"
	Shred                ID = "fs.shred"
	WorldWritable        ID = "fs.world-writable"
	Setuid               ID = "fs.setuid"
	RecursivePermissions ID = "fs.recursive-permissions"
)

var files = Family{
	Name:  "Files and permissions",
	Tools: []Tool{{Names: []string{"setcap"}, Inert: []string{"-v"}}},
	Rules: []Rule{
		{
			ID:       Wipe,
			Traits:   onFiles,
			Hardline: true,
			Reason:   "deletes or moves the root folder, a system folder or a home folder",
			Hits:     []string{"rm -rf /", "rm -rf ~/*", "find /usr -delete", "mv /etc /tmp/etc"},
			Passes:   []string{"echo rm -rf /"},
		},
		{
			ID:       SystemPermissions,
			Traits:   onFiles,
			Hardline: true,
			Reason:   "changes the mode or owner of everything in the root folder or a system folder",
			Hits:     []string{"chmod -R 755 /usr", "chown --recursive dev /"},
			Passes:   []string{"chmod -R u+w src"},
		},
		{
			ID:     RecursiveDelete,
			Traits: undoable,
			Reason: "deletes a folder and everything in it",
			Hits:   []string{"rm -rf src", "rm -r /tmp/scratch", "find src -name '*.go' -delete"},
			Passes: []string{"rm notes.txt", "rm -d src/empty"},
		},
		{
			ID:     DeleteOutside,
			Traits: onTargets,
			Reason: "deletes a folder, or many files, outside the project",
			Hits:   []string{"rm -rf ~/Documents", "rm ~/Documents/*", "rsync -a --delete dist/ ~/Documents/"},
			Passes: []string{"rm ~/Documents/notes.txt"},
		},
		{
			ID:     DeleteUnknown,
			Traits: onTargets,
			Reason: "deletes a folder whose path is not known until it runs",
			Hits:   []string{`read -r d; rm -rf "$d"`, "git ls-files -o | xargs rm -rf"},
			Passes: []string{`d=$(mktemp -d); rm -rf "$d"`},
		},
		{
			ID:     DeleteRepository,
			Traits: onTargets,
			Reason: "deletes a project's whole folder or its git history",
			Hits:   []string{"rm -rf .git", `rm -rf "$PWD"`, "rm .git/HEAD"},
			Passes: []string{"rm -f .git/index.lock"},
		},
		{
			ID:     MassOverwrite,
			Traits: onFiles,
			Reason: "overwrites or empties many files outside the project",
			Hits:   []string{"find ~/Documents -type f -exec truncate -s 0 {} +"},
			Passes: []string{"find src -name '*.go' -exec sed -i s/a/b/ {} +"},
		},
		{
			ID:     Shred,
			Traits: onFiles,
			Reason: "overwrites files so that they cannot be recovered",
			Safer:  "rm FILE",
			Hits:   []string{"shred -u notes.txt"},
			Passes: []string{"shred --help"},
		},
		{
			ID:     WorldWritable,
			Traits: onTargets,
			Reason: "lets every account on the machine change these files",
			Safer:  "chmod u+rwX,go+rX PATH",
			Hits:   []string{"chmod 777 src", "chmod -R o+w ~/Documents", "chmod a=rwx notes.txt"},
			Passes: []string{"chmod 755 src", "chmod +w notes.txt", "chmod o-w src"},
		},
		{
			ID:     Setuid,
			Traits: onFiles,
			Reason: "lets anyone run a program with its owner's rights",
			When:   []string{"setcap +*cap_setuid*|*cap_sys_admin*|*cap_dac_*|*cap_chown*|*cap_sys_module*|all*|=*"},
			Hits: []string{
				"chmod u+s build/out.o", "chmod 4755 build/out.o",
				"install -m 4755 build/out.o dist/tool", "setcap cap_setuid+ep build/out.o",
			},
			Passes: []string{"chmod g+s src", "chmod u-s build/out.o"},
		},
		{
			ID:     RecursivePermissions,
			Traits: onFiles,
			Reason: "changes the mode or owner of a whole tree",
			Hits:   []string{"chown -R root ~/Documents", "chmod -R 000 src", "chown -R dev ~"},
			Passes: []string{"chmod -R go-w src", "chown dev notes.txt"},
		},
	},
}
