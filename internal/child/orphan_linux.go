package child

import "syscall"

// endWithParent has the kernel signal the child if we die without stopping it.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
