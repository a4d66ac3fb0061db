// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "source/bpf/host.h"
#include "source/bpf/targets.h"
#include "util/alloc.h"
#include "util/span.h"

#define CONN_RING_SIZE (1U << 20)
#define LOG_VARIABLE "LIBBPF_LOG_LEVEL"

/* The sets of programs, each named by a prefix. */
#define SET_REQUEST BIT(0)
#define SET_STATE BIT(1)
#define SET_CONN BIT(2)
#define SET_RDMA BIT(3)

static const char *const set_prefixes[] = { "request_", "state_", "conn_", "rdma_" };

/* libbpf's callbacks get no context, so what they need is global. */
static char first_warning[256];

static struct {
	struct targets sunrpc;
	struct targets rpcrdma;
} loading;

static int PRINTF(2, 0) on_log(enum libbpf_print_level level, const char *format, va_list args)
{
	if (getenv(LOG_VARIABLE))
		return vfprintf(stderr, format, args);
	if (level == LIBBPF_WARN && !*first_warning) {
		vsnprintf(first_warning, sizeof(first_warning), format, args);
		first_warning[strcspn(first_warning, "\n")] = '\0';
	}
	return 0;
}

static int refused(struct error *err, const char *action, const char *what)
{
	return fail(err, "bpf: cannot %s %s: %s; for the details, set " LOG_VARIABLE "=debug",
		    action, what, *first_warning ? first_warning : strerror(errno));
}

static unsigned int set_of(const struct bpf_program *program)
{
	for (size_t i = 0; i < ARRAY_SIZE(set_prefixes); i++)
		if (span_starts(span_of(bpf_program__name(program)), set_prefixes[i]))
			return BIT(i);
	return 0;
}

static const char *attach_point(const struct bpf_program *program)
{
	return strchr(bpf_program__section_name(program), '/') + 1;
}

static const struct targets *targets_for(const struct bpf_program *program)
{
	return set_of(program) == SET_RDMA ? &loading.rpcrdma : &loading.sunrpc;
}

static u32 target_of(const struct bpf_program *program)
{
	return targets_find(targets_for(program), attach_point(program),
			    bpf_program__expected_attach_type(program) == BPF_TRACE_RAW_TP);
}

static int set_target(struct bpf_program *program, struct bpf_prog_load_opts *options,
		      long cookie UNUSED)
{
	options->attach_btf_obj_fd = targets_for(program)->fd;
	options->attach_btf_id = target_of(program);
	return 0;
}

static void set_up_libbpf(void)
{
	LIBBPF_OPTS(libbpf_prog_handler_opts, options, .prog_prepare_load_fn = set_target);
	static bool done;

	if (done)
		return;
	done = true;
	libbpf_set_print(on_log);
	libbpf_register_prog_handler("tp_btf/", BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, &options);
	libbpf_register_prog_handler("fentry/", BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, &options);
	libbpf_register_prog_handler("fexit/", BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT, &options);
}

/* Requests need all their attach points. A connection only loses some detail without one. */
static int choose(struct bpf_object *object, unsigned int sets, struct error *notice,
		  struct error *err)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object) {
		const char *point = attach_point(program);
		bool optional = !bpf_program__autoload(program);
		bool wanted = sets & set_of(program);
		bool found = wanted && target_of(program);

		bpf_program__set_autoload(program, found);
		if (found || !wanted || optional)
			continue;
		if (set_of(program) == SET_REQUEST)
			return fail(err, "bpf: this kernel's BTF has no %s; use --source ftrace",
				    point);
		error_set(notice, "bpf: this kernel's BTF has no %s, so connections lack events",
			  point);
	}
	return 0;
}

static int load_with_targets(struct bpf_object *object, unsigned int sets, struct error *notice,
			     struct error *err)
{
	if (choose(object, sets, notice, err))
		return -1;
	if (!bpf_object__load(object))
		return 0;
	if (errno == ENOMEM)
		return fail(err, "bpf: the kernel has no memory for the ring; lower --buffer-size");
	return refused(err, "load", "the programs");
}

static int load(struct bpf_object *object, unsigned int sets, struct error *notice,
		struct error *err)
{
	struct btf *kernel = btf__load_vmlinux_btf();
	int result;

	if (!kernel)
		return refused(err, "read", "the kernel's BTF");
	targets_open(&loading.sunrpc, kernel, "sunrpc");
	targets_open(&loading.rpcrdma, kernel, "rpcrdma");
	result = load_with_targets(object, sets, notice, err);
	targets_close(&loading.sunrpc);
	targets_close(&loading.rpcrdma);
	btf__free(kernel);
	return result;
}

static struct bpf_object *open_object(struct error *err)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "xprt");
	struct span image = programs_image();
	struct bpf_object *object = bpf_object__open_mem(image.ptr, image.len, &options);

	if (!object)
		refused(err, "read", "the programs");
	return object;
}

static int attach_all(struct programs *programs, struct bpf_object *object, struct error *err)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object) {
		struct bpf_link *link;

		if (!bpf_program__autoload(program))
			continue;
		link = bpf_program__attach_trace(program);
		if (!link)
			return refused(err, "attach to", attach_point(program));
		*APPEND(programs->attached, programs->nr_attached) = (struct attachment){ program,
											  link, 0 };
	}
	return 0;
}

static struct bpf_map *map_named(const struct programs *programs, const char *name)
{
	return bpf_object__find_map_by_name(programs->object, name);
}

static size_t map_size(const struct bpf_map *map)
{
	return (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
}

static void *map_memory(const struct programs *programs, const char *name)
{
	const struct bpf_map *map = map_named(programs, name);
	void *memory = mmap(NULL, map_size(map), PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(map), 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static void unmap_memory(const struct programs *programs, const char *name, void *memory)
{
	if (memory)
		munmap(memory, map_size(map_named(programs, name)));
}

static int share_memory(struct programs *programs, struct error *err)
{
	programs->ring_fds[XPRT_BPF_RING_REQUESTS] = bpf_map__fd(map_named(programs, "requests"));
	programs->ring_fds[XPRT_BPF_RING_CONNS] = bpf_map__fd(map_named(programs, "conn_reports"));
	programs->shared = map_memory(programs, ".bss");
	programs->cpus = map_memory(programs, "cpus");
	programs->held = map_memory(programs, "held_requests");
	if (!programs->shared || !programs->cpus || !programs->held)
		return refused(err, "map", "the programs' memory");
	return 0;
}

int programs_attach(struct programs *programs, const struct programs_config *config,
		    struct error *notice, struct error *err)
{
	unsigned int sets = SET_CONN | (config->requests ? SET_REQUEST : SET_STATE);

	set_up_libbpf();
	if (host_check_bpf(err))
		return -1;
	programs->config = *config;
	programs->saw_rdma = host_has_module("rpcrdma");
	programs->object = open_object(err);
	if (!programs->object)
		return -1;
	bpf_map__set_max_entries(map_named(programs, "requests"), config->ring_size);
	bpf_map__set_max_entries(map_named(programs, "conn_reports"), CONN_RING_SIZE);
	bpf_map__set_max_entries(map_named(programs, "cpus"), config->nr_cpus);
	if (load(programs->object, sets | (programs->saw_rdma ? SET_RDMA : 0), notice, err) ||
	    share_memory(programs, err))
		return -1;
	return attach_all(programs, programs->object, err);
}

/* A second copy of the object, with only the RDMA programs, and the first one's maps. */
static int attach_late(struct programs *programs, struct error *err)
{
	struct bpf_object *object = open_object(err);
	struct bpf_map *map;

	programs->late_object = object;
	if (!object)
		return -1;
	bpf_object__for_each_map(map, object)
		if (bpf_map__reuse_fd(map, bpf_map__fd(map_named(programs, bpf_map__name(map)))))
			return refused(err, "share the map", bpf_map__name(map));
	return load(object, SET_RDMA, err, err) ? -1 : attach_all(programs, object, err);
}

void programs_follow_rdma(struct programs *programs, struct error *notice)
{
	if (programs->saw_rdma || !host_has_module("rpcrdma"))
		return;
	programs->saw_rdma = true;
	if (!attach_late(programs, notice))
		error_set(notice, "bpf: rpcrdma was loaded while tracing, "
				  "so a connection that it made at once lacks events");
}

u64 programs_new_misses(struct programs *programs)
{
	u64 count = 0;

	for (size_t i = 0; i < programs->nr_attached; i++) {
		struct attachment *attachment = &programs->attached[i];
		struct bpf_prog_info info = { 0 };
		u32 size = sizeof(info);

		if (bpf_obj_get_info_by_fd(bpf_program__fd(attachment->program), &info, &size))
			continue;
		count += info.recursion_misses - attachment->misses;
		attachment->misses = info.recursion_misses;
	}
	return count;
}

void programs_remove(struct programs *programs)
{
	while (programs->nr_attached)
		bpf_link__destroy(programs->attached[--programs->nr_attached].link);
	free(programs->attached);
	unmap_memory(programs, ".bss", programs->shared);
	unmap_memory(programs, "cpus", programs->cpus);
	unmap_memory(programs, "held_requests", programs->held);
	bpf_object__close(programs->late_object);
	bpf_object__close(programs->object);
	*programs = (struct programs){ 0 };
}
