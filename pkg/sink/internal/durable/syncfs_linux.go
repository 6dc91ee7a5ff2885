package durable

import (
	"os"

	"golang.org/x/sys/unix"
)

func syncFileSystem(dir *os.File) error {
	return os.NewSyscallError("syncfs", unix.Syncfs(int(dir.Fd())))
}
