/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The members of the kernel's structures that the BPF programs read.
 *
 * The reader looks each one up in the BTF of the module that is running, and
 * gives the programs its offset and size. libbpf's own relocations (CO-RE) are
 * not used: they prefer a structure of the same name in the kernel's BTF, which
 * has another layout where a vendor has replaced the module.
 */
#ifndef XPRT_BPF_MEMBERS_H
#define XPRT_BPF_MEMBERS_H

#include "types.h"

/*
 * value(structure, name, path) is a number or a pointer of up to 8 bytes. Of
 * part(), only the offset is used. @name stands for @path in the programs.
 * A "|" separates the paths of different kernels. If the last one is empty, the
 * member may be missing, and then has the size 0. After ":1", the member is one
 * bit, and its offset counts bits.
 */
#define XPRT_BPF_SUNRPC_MEMBERS(value, part)				\
	value(rpc_task, count, "tk_count")				\
	value(rpc_task, status, "tk_status")				\
	value(rpc_task, action, "tk_action")				\
	value(rpc_task, runstate, "tk_runstate")			\
	value(rpc_task, proc, "tk_msg.rpc_proc")			\
	value(rpc_task, client, "tk_client")				\
	value(rpc_task, xprt, "tk_xprt")				\
	value(rpc_task, rqstp, "tk_rqstp")				\
	value(rpc_task, start, "tk_start")				\
	value(rpc_task, flags, "tk_flags")				\
	value(rpc_task, owner, "tk_owner")				\
	value(rpc_task, pid, "tk_pid")					\
	value(rpc_rqst, xprt, "rq_xprt")				\
	value(rpc_rqst, snd_len, "rq_snd_buf.len")			\
	value(rpc_rqst, task, "rq_task")				\
	value(rpc_rqst, xid, "rq_xid")					\
	value(rpc_rqst, callsize, "rq_callsize")			\
	value(rpc_rqst, rcvsize, "rq_rcvsize")				\
	value(rpc_rqst, xmit_bytes_sent, "rq_xmit_bytes_sent")		\
	value(rpc_rqst, reply_bytes_recvd, "rq_reply_bytes_recvd")	\
	value(rpc_rqst, rtt, "rq_rtt")					\
	value(rpc_rqst, bytes_sent, "rq_bytes_sent")			\
	value(rpc_rqst, xtime, "rq_xtime")				\
	value(rpc_rqst, ntrans, "rq_ntrans")				\
	value(rpc_clnt, id, "cl_clid")					\
	value(rpc_clnt, version, "cl_vers")				\
	value(rpc_clnt, program, "cl_program")				\
	value(rpc_program, name, "name")				\
	value(rpc_procinfo, name, "p_name")				\
	value(rpc_xprt, refs, "kref")					\
	value(rpc_xprt, id, "id")					\
	part(rpc_xprt, addr, "addr")					\
	value(rpc_xprt, prot, "prot")					\
	value(rpc_xprt, cong, "cong")					\
	value(rpc_xprt, cwnd, "cwnd")					\
	value(rpc_xprt, state, "state")					\
	value(rpc_xprt, connect_count, "stat.connect_count")		\
	value(rpc_xprt, sends, "stat.sends")				\
	value(rpc_xprt, servername, "servername")			\
	value(rpc_xprt, class, "xprt_class")				\
	value(rpc_xprt, security, "xprtsec.policy|")			\
	value(xprt_class, ident, "ident")				\
	part(sock_xprt, connect_work, "connect_worker.work")		\
	value(socket, sk, "sk")						\
	value(sock, state, "__sk_common.skc_state")			\
	value(sock, err, "sk_err")

/* In place of an offset: the member follows a struct rpc_xprt. */
#define XPRT_BPF_AFTER_XPRT	0xffff

/*
 * value(structure, name, "path", offset, size). A vendor's rpcrdma often has no
 * BTF, and then the last two are used. These members are at the heads of their
 * structures, in the same places from Linux 5.10 to 7.3.
 */
#define XPRT_BPF_RDMA_MEMBERS(value)					\
	value(rpcrdma_xprt, ep, "rx_ep", XPRT_BPF_AFTER_XPRT, 8)	\
	value(rdma_cm_id, context, "context", 8, 8)			\
	value(rdma_cm_id, qp, "qp", 16, 8)				\
	value(rdma_cm_event, event, "event", 0, 4)			\
	value(rdma_cm_event, status, "status", 4, 4)			\
	value(ib_qp, recv_cq, "recv_cq", 24, 8)				\
	value(ib_cq, context, "cq_context", 32, 8)			\
	value(ib_wc, status, "status", 8, 4)				\
	value(ib_wc, vendor_err, "vendor_err", 16, 4)

/* For calls and for a server's waits. These are in the kernel's own BTF. */
#define XPRT_BPF_KERNEL_MEMBERS(value, part)				\
	value(task_struct, flags, "flags")				\
	value(task_struct, state, "__state|state")			\
	value(task_struct, pid, "pid")					\
	value(task_struct, tgid, "tgid")				\
	part(task_struct, comm, "comm")					\
	value(task_struct, cred, "cred")				\
	value(task_struct, cgroups, "cgroups")				\
	value(task_struct, nameidata, "nameidata")			\
	part(task_struct, iowait_bit, "in_iowait:1")			\
	value(task_struct, kthread, "worker_private|set_child_tid")	\
	value(kthread, data, "data")					\
	value(cred, fsuid, "fsuid")					\
	value(css_set, cgroup, "dfl_cgrp")				\
	value(cgroup, node, "kn")					\
	value(kernfs_node, parent, "__parent|parent")			\
	value(kernfs_node, name, "name")				\
	value(nameidata, mnt, "path.mnt")				\
	value(path, mnt, "mnt")						\
	value(path, dentry, "dentry")					\
	value(file, mnt, "f_path.mnt")					\
	value(file, dentry, "f_path.dentry")				\
	value(file, inode, "f_inode")					\
	value(file, context, "private_data")				\
	value(kiocb, file, "ki_filp")					\
	value(kiocb, flags, "ki_flags")					\
	value(kiocb, complete, "ki_complete")				\
	value(vm_fault, vma, "vma")					\
	value(vm_area_struct, file, "vm_file")				\
	value(dentry, parent, "d_parent")				\
	value(dentry, name, "d_name.name")				\
	value(dentry, hash, "d_name.hash_len")				\
	value(dentry, inode, "d_inode")					\
	value(dentry, sb, "d_sb")					\
	part(dentry, alias, "d_u.d_alias|d_alias")			\
	value(inode, sb, "i_sb")					\
	value(inode, number, "i_ino")					\
	value(inode, aliases, "i_dentry")				\
	value(inode, lock_owner, "i_rwsem.owner|")			\
	value(super_block, dev, "s_dev")				\
	value(super_block, magic, "s_magic")				\
	part(super_block, name, "s_id")					\
	value(vfsmount, root, "mnt_root")				\
	value(vfsmount, sb, "mnt_sb")					\
	part(mount, vfsmount, "mnt")					\
	value(mount, parent, "mnt_parent")				\
	value(mount, point, "mnt_mountpoint")

/* For calls. These are in the BTF of nfs. */
#define XPRT_BPF_NFS_MEMBERS(value, part)				\
	part(nfs_pgio_header, task, "task")				\
	value(nfs_pgio_header, inode, "inode")				\
	value(nfs_pgio_header, context, "args.context")			\
	value(nfs_pgio_header, fh, "args.fh")				\
	value(nfs_pgio_header, direct, "dreq")				\
	value(nfs_pgio_header, offset, "args.offset")			\
	value(nfs_pgio_header, count, "args.count")			\
	value(nfs_pgio_header, mode, "rw_mode")				\
	value(nfs_pgio_header, error, "error")				\
	part(nfs_commit_data, task, "task")				\
	value(nfs_commit_data, inode, "inode")				\
	value(nfs_commit_data, context, "context")			\
	value(nfs_commit_data, fh, "args.fh")				\
	value(nfs_commit_data, direct, "dreq")				\
	value(nfs_commit_data, offset, "args.offset")			\
	value(nfs_commit_data, count, "args.count")			\
	value(nfs_open_context, dentry, "dentry")			\
	value(nfs_open_context, cred, "cred")				\
	value(nfs_fh, size, "size")					\
	part(nfs_fh, data, "data")					\
	value(rpc_task, calldata, "tk_calldata")			\
	value(rpc_task, queue, "tk_waitqueue")				\
	value(rpc_wait_queue, name, "name|")				\
	value(rpc_clnt, prog, "cl_prog")				\
	value(rpc_clnt, auth, "cl_auth")				\
	value(rpc_auth, flavor, "au_flavor")

/* For a server's requests. These are in the BTF of nfsd. */
#define XPRT_BPF_NFSD_MEMBERS(value)					\
	value(svc_export, mnt, "ex_path.mnt")				\
	value(svc_export, dentry, "ex_path.dentry")			\
	value(svc_rqst, xid, "rq_xid")					\
	value(svc_rqst, uid, "rq_cred.cr_uid")

#define XPRT_BPF_MEMBER(structure, name)	XPRT_BPF_MEMBER_##structure##_##name
#define XPRT_BPF_ENUMERATE(structure, name, ...) XPRT_BPF_MEMBER(structure, name),

enum xprt_bpf_member_id {
	XPRT_BPF_SUNRPC_MEMBERS(XPRT_BPF_ENUMERATE, XPRT_BPF_ENUMERATE)
	XPRT_BPF_RDMA_MEMBERS(XPRT_BPF_ENUMERATE)
	XPRT_BPF_KERNEL_MEMBERS(XPRT_BPF_ENUMERATE, XPRT_BPF_ENUMERATE)
	XPRT_BPF_NFS_MEMBERS(XPRT_BPF_ENUMERATE, XPRT_BPF_ENUMERATE)
	XPRT_BPF_NFSD_MEMBERS(XPRT_BPF_ENUMERATE)
	XPRT_BPF_NR_MEMBERS
};

/* In bytes. */
struct xprt_bpf_member {
	u32	offset;
	u32	size;
};

#endif /* XPRT_BPF_MEMBERS_H */
