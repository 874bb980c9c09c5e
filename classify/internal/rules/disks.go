package rules

// Rules of this family that the classifier raises itself.
const (
	DeviceWrite ID = "disk.write"
	DeviceEdit  ID = "disk.edit"
)

var disks = Family{
	Name: "Disks",
	Tools: []Tool{
		{Names: []string{"zfs"}, Inert: []string{"-n"}},
		{Names: []string{"zpool"}, Inert: []string{"-n"}},
		{Names: []string{"lvremove"}, Inert: []string{"-t", "--test"}},
		{Names: []string{"vgremove"}, Inert: []string{"-t", "--test"}},
		{Names: []string{"pvremove"}, Inert: []string{"-t", "--test"}},
		{Names: []string{"lvreduce"}, Inert: []string{"-t", "--test"}},
		{Names: []string{"lvm"}},
		{Names: []string{"btrfs"}},
		{Names: []string{"mdadm"}},
		{Names: []string{"cryptsetup"}},
		{Names: []string{"dmsetup"}},
		{Names: []string{"swapoff"}},
		{Names: []string{"umount"}},
		{Names: []string{"efibootmgr"}},
	},
	Rules: []Rule{
		{
			ID:       DeviceWrite,
			Traits:   onSystem,
			Hardline: true,
			Reason:   "writes to or formats a block device",
			Hits: []string{
				"dd if=/dev/zero of=/dev/sda", "mkfs.ext4 /dev/sdb1", "cat a.iso > /dev/disk2",
				"sgdisk --zap-all /dev/sda", "parted /dev/sda mklabel gpt", "blkdiscard /dev/nvme0n1",
			},
			Passes: []string{
				"dd if=/dev/sda of=disk.img", "fdisk -l /dev/sda", "wipefs /dev/sda", "parted /dev/sda print",
				"mkfs.ext4 disk.img",
			},
		},
		{
			ID:     DeviceEdit,
			Traits: onSystem,
			Reason: "may repartition or overwrite a disk",
			Hits:   []string{"fdisk /dev/sda", `read -r d; mkfs.ext4 "$d"`, `read -r n; dd if=a.iso of="/dev/$n"`},
			Passes: []string{"lsblk"},
		},
		{
			ID:     "disk.destroy-volume",
			Traits: onSystem,
			Reason: "destroys a volume, a pool or its snapshots",
			Safer:  "zfs destroy -nv DATASET",
			When: []string{
				"zfs destroy|rollback", "zpool destroy|labelclear", "lvremove|vgremove|pvremove|lvreduce",
				"lvm lvremove|vgremove|pvremove|lvreduce", "btrfs su* del*", "btrfs dev* del*|rem*",
				"mdadm --zero-superblock|--stop|-S|--create|-C|--fail|--remove",
				"cryptsetup erase|lukserase|lukskillslot|luksremovekey", "dmsetup remove|remove_all|wipe_table",
			},
			Hits:   []string{"zfs destroy -r tank/data", "lvremove -f vg/home", "btrfs subvolume delete /mnt/a"},
			Passes: []string{"zfs list", "zfs destroy -nv tank/data"},
		},
		{
			ID:     "disk.detach",
			Traits: onSystem,
			Reason: "takes away file systems, swap or boot entries that the machine relies on",
			When:   []string{"umount -a|--all", "swapoff -a|--all", "efibootmgr -B|--delete-bootnum"},
			Hits:   []string{"umount -a"},
			Passes: []string{"umount /mnt/usb"},
		},
	},
}
