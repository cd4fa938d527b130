package skills

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"hone/data"
)

// watch tells whether a folder of skills has changed, without a look at each. The kernel queues
// an event before the write that causes it returns, so no edit is seen late.
type watch struct {
	fd      int // 0 until it is opened, and negative once given up
	stamp   string
	trusted bool // no change can escape it
}

// unchanged reports whether all is as it was at the last renew.
func (w *watch) unchanged(folder string) bool {
	if stamp, _ := data.Stamp(folder); !w.trusted || stamp != w.stamp {
		return false
	}
	waiting, err := unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	return waiting == 0 && err == nil
}

// renew watches all that the folder holds now. It comes before the files are read.
func (w *watch) renew(folder string) {
	w.trusted = false
	if w.fd < 0 || !isLocal(folder) {
		return
	}
	if w.fd == 0 {
		w.fd, _ = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC) // -1 if there is none to be had
	}
	for events := make([]byte, 1<<16); ; {
		if n, _ := unix.Read(w.fd, events); n <= 0 {
			break
		}
	}
	w.stamp, _ = data.Stamp(folder) // the listing below fails too
	var top unix.Stat_t
	if unix.Stat(folder, &top) != nil || !w.add(folder) {
		return
	}
	items, err := os.ReadDir(folder)
	for _, item := range items {
		if strings.HasPrefix(item.Name(), ".") || item.Type().IsRegular() {
			continue
		}
		// A file with a second name, or on another disk, can change unseen.
		var file unix.Stat_t
		path := folder + "/" + item.Name()
		if !item.IsDir() || !w.add(path) || unix.Lstat(path+"/SKILL.md", &file) != nil || file.Mode&unix.S_IFMT != unix.S_IFREG || file.Nlink != 1 || file.Dev != top.Dev {
			return
		}
	}
	w.trusted = err == nil
}

func (w *watch) add(folder string) bool {
	const changes = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF
	_, err := unix.InotifyAddWatch(w.fd, folder, changes)
	if err == unix.ENOSPC {
		_ = unix.Close(w.fd) // the user's other programs need watches too
		w.fd = -1
	}
	return err == nil
}

// isLocal reports whether only this machine can write to a folder.
func isLocal(folder string) bool {
	var disk unix.Statfs_t
	if unix.Statfs(folder, &disk) != nil {
		return false
	}
	switch uint32(disk.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return true
	}
	return false
}
