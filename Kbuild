# SPDX-License-Identifier: GPL-2.0

obj-m := xprt_trace.o
xprt_trace-y := $(addprefix kmod/, main.o trace_op.o trace_conn.o fields.o \
	enable.o attach.o request.o exit_stats.o conn_table.o conn.o shared/fsm.o \
	xprt.o sock.o inject.o)
xprt_trace-$(if $(CONFIG_SUNRPC_XPRT_RDMA),y) += kmod/rdma.o

ccflags-y := -I$(src)/include -I$(src)/kmod

# Distributions backport, so ask the headers instead of the version number.
# Only kmod/compat.h looks at the answers.
# $(call xprt-trace-feature,macro,header,pattern)
xprt-trace-feature = $(shell grep -qs '$(3)' $(srctree)/include/$(2) && echo -D$(1))

ccflags-y += $(call xprt-trace-feature,HAVE_ASSIGN_STR_SRC,trace/stages/stage6_event_callback.h,define __assign_str.dst. src)
ccflags-y += $(call xprt-trace-feature,HAVE_RDMA_REMOVAL_EVENT,trace/events/rpcrdma.h,xprtrdma_device_removal)

# Let compat.h refuse a kernel once, before the sources fail in a hundred ways.
PHONY += xprt-trace-supported
xprt-trace-supported:
	$(Q)$(CPP) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) -o /dev/null $(src)/kmod/compat.h
$(addprefix $(obj)/,$(xprt_trace-y)): | xprt-trace-supported
