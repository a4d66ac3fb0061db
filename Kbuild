# SPDX-License-Identifier: GPL-2.0

# Distributions backport, so ask the headers instead of the version number.
# Only kmod/compat.h and kmod/supported.h look at the answers.
# $(call xprt-trace-feature,macro,headers,pattern)
xprt-trace-feature = $(shell grep -qs '$(3)' $(addprefix $(srctree)/include/,$(2)) && echo -D$(1))

xprt-trace-features := \
	$(call xprt-trace-feature,HAVE_XPRT_LIFETIME_EVENTS,trace/events/sunrpc.h,LIFETIME_EVENT.destroy) \
	$(call xprt-trace-feature,HAVE_NOFAULT_COPY,linux/uaccess.h,copy_from_kernel_nofault) \
	$(call xprt-trace-feature,HAVE_XPRT_ID,linux/sunrpc/xprt.h,unsigned int[[:space:]]*id;) \
	$(call xprt-trace-feature,HAVE_XPRT_CLASS,linux/sunrpc/xprt.h,\*xprt_class;) \
	$(call xprt-trace-feature,HAVE_XPRT_TLS,linux/sunrpc/xprt.h,XPRT_TRANSPORT_TCP_TLS) \
	$(call xprt-trace-feature,HAVE_SWITCH_PREV_STATE,trace/events/sched.h,unsigned int prev_state) \
	$(call xprt-trace-feature,HAVE_IDMAP_ARGUMENT,linux/fs.h,permission. .struct [a-z_]* .. struct inode) \
	$(call xprt-trace-feature,HAVE_FILEMAP_SPLICE_READ,linux/fs.h,copy_splice_read) \
	$(call xprt-trace-feature,HAVE_DENTRY_UNION,linux/dcache.h,} d_u;) \
	$(call xprt-trace-feature,HAVE_GPL_CRCS,linux/module.h,\*gpl_crcs;) \
	$(call xprt-trace-feature,HAVE_RDMA_COMPLETION_CLASS,trace/events/rpcrdma.h,COMPLETION_EVENT.xprtrdma_wc_li_done) \
	$(call xprt-trace-feature,HAVE_RDMA_REMOVAL_EVENT,trace/events/rpcrdma.h,xprtrdma_device_removal) \
	$(call xprt-trace-feature,HAVE_ASSIGN_STR_SRC,trace/trace_events.h \
		trace/stages/stage6_event_callback.h,define __assign_str.dst. src)

# The checksums that these exports have in this kernel's build: see kmod/layout.c.
xprt-trace-crcs = $(if $(CONFIG_MODVERSIONS),$(shell awk \
	'index(" $(1) ", " " $$2 " ") { printf "%s,", $$1 }' $(objtree)/Module.symvers 2>/dev/null))

obj-m := xprt_trace.o
xprt_trace-y := $(addprefix kmod/, main.o trace_op.o trace_conn.o trace_probe.o fields.o \
	enable.o attach.o target.o layout.o loss.o status.o request.o exit_stats.o \
	conn_table.o conn.o shared/fsm.o xprt.o sock.o inject.o)
xprt_trace-y += kmod/trace_app.o $(addprefix kmod/app/, app.o entry.o call.o sleep.o syscall.o \
	request.o owner.o path.o cache.o slots.o)
xprt_trace-y += $(addprefix kmod/wait/, trace_wait.o sched.o served.o)
xprt_trace-$(if $(CONFIG_SUNRPC_XPRT_RDMA),y) += kmod/rdma.o
xprt_trace-$(if $(filter -DHAVE_XPRT_ID,$(xprt-trace-features)),,y) += kmod/own_id.o

ccflags-y := -I$(src)/include -I$(src)/kmod $(xprt-trace-features) \
	-DSUNRPC_CRCS=$(call xprt-trace-crcs,rpc_run_task xprt_complete_rqst xprt_free xprt_wake_pending_tasks) \
	-DNFS_CRCS=$(call xprt-trace-crcs,nfs_pgio_header_free nfs_initiate_commit alloc_nfs_open_context)

# Refuse a kernel once, before the sources fail in a hundred ways.
PHONY += xprt-trace-supported
xprt-trace-supported:
	$(Q)$(CPP) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(xprt-trace-features) -o /dev/null \
		$(src)/kmod/supported.h
$(addprefix $(obj)/,$(xprt_trace-y)): | xprt-trace-supported
