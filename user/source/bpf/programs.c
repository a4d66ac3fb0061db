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
#include "source/bpf/members.h"
#include "util/alloc.h"
#include "util/span.h"

#define CONN_RING_SIZE (1U << 20)
#define ITERATOR_PREFIX "__traceiter_"
#define ITERATOR_SUFFIX "_iter"
#define OPTIONAL_SUFFIX "_optional"
#define NAME_SIZE 128
#define LOG_VARIABLE "LIBBPF_LOG_LEVEL"

#define NR_CALLS 32768
#define NR_NFSD_THREADS 16384
#define NR_WRITERS 8192

/* Without one of these, what is left would give wrong results. */
#define ESSENTIAL (SET_REQUEST | SET_BEGIN | SET_OWNED | SET_LIGHT | SET_APP | SET_WAIT)

static const char *const set_prefixes[] = {
	"request_", "begin_", "owned_", "state_", "light_", "conn_", "rdma_",
	"wc_",	    "app_",   "fault_", "nfs_",	  "wait_",  "nfsd_",
};

static const struct module_row {
	const char *name;
	unsigned int sets;
	int (*find_members)(struct xprt_bpf_member *members, const struct btf *btf,
			    struct error *err);
	const char *subject; /* what its probes show */
} modules[NR_FOLLOWED] = {
	{ "rpcrdma", SET_RDMA | SET_WC, members_find_rdma, "connections" },
	{ "nfs", SET_NFS, members_find_nfs, "calls" },
	{ "nfsd", SET_NFSD, members_find_nfsd, "requests" },
};

/* libbpf's callback gets no context, so this is global. */
static char first_warning[256];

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

/* NULL for a program in sunrpc or the kernel itself. */
static const struct module_row *module_of(const struct bpf_program *program)
{
	for (size_t i = 0; i < NR_FOLLOWED; i++)
		if (modules[i].sets & set_of(program))
			return &modules[i];
	return NULL;
}

static bool is_kind(const struct bpf_program *program, const char *kind)
{
	return span_has(span_of(bpf_program__section_name(program)), kind);
}

/* Functions with commas between them, or a tracepoint. */
static const char *attach_points(const struct bpf_program *program)
{
	return strchr(bpf_program__section_name(program), '/') + 1;
}

static bool has_iterator_twin(const struct programs *programs, const struct bpf_program *program)
{
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "%s" ITERATOR_SUFFIX, bpf_program__name(program));
	return bpf_object__find_program_by_name(programs->object, name);
}

/* Of the two programs for a tracepoint, one is loaded: see kmod/bpf/program.h. */
static bool suits_kernel(const struct programs *programs, const struct bpf_program *program)
{
	bool use_iterator = programs->tracepoints_preempted;

#ifndef __x86_64__
	/* Without static calls, the compiler can inline this iterator: its caller is beside it. */
	use_iterator &= !is_kind(program, "rpc_task_begin");
#endif
	if (is_kind(program, ITERATOR_PREFIX))
		return use_iterator;
	return !use_iterator || !has_iterator_twin(programs, program);
}

static int load(struct programs *programs, unsigned int sets, struct error *err)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, programs->object)
		if (set_of(program))
			bpf_program__set_autoload(program, sets & set_of(program) &&
								   suits_kernel(programs, program));
	if (!bpf_object__load(programs->object))
		return 0;
	return refused(err, "load", "the programs");
}

static int open_object(struct programs *programs, struct error *err)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "xprt");
	struct span image = programs_image();

	programs->object = bpf_object__open_mem(image.ptr, image.len, &options);
	return programs->object ? 0 : refused(err, "read", "the programs");
}

static bool keep_link(struct links *links, struct bpf_link *link)
{
	if (link)
		*APPEND(links->at, links->count) = link;
	return link;
}

static void detach(struct links *links)
{
	while (links->count)
		bpf_link__destroy(links->at[--links->count]);
	free(links->at);
	links->at = NULL;
}

/* The kernel calls a tracepoint's iterator only if the tracepoint has two probes. */
static bool activate_iterator(struct programs *programs, const char *tracepoint)
{
	struct bpf_program *empty = bpf_object__find_program_by_name(programs->object, "empty");

	for (int i = 0; i < 2; i++)
		if (!keep_link(&programs->links,
			       bpf_program__attach_raw_tracepoint(empty, tracepoint)))
			return false;
	return true;
}

static bool attach_to(struct programs *programs, const struct bpf_program *program,
		      const char *point)
{
	const struct module_row *module = module_of(program);
	struct links *links = module ? &programs->followed[module - modules].links :
				       &programs->links;

	*first_warning = '\0';
	if (is_kind(program, "fexit/"))
		return keep_link(links, bpf_program__attach_trace(program));
	if (is_kind(program, "raw_tp/"))
		return keep_link(links, bpf_program__attach_raw_tracepoint(program, point));
	if (is_kind(program, ITERATOR_PREFIX) &&
	    !activate_iterator(programs, point + strlen(ITERATOR_PREFIX)))
		return false;
	return keep_link(links, bpf_program__attach_kprobe(program, is_kind(program, "kretprobe/"),
							   point));
}

static void report_unattached(const struct bpf_program *program, const char *point,
			      struct error *err)
{
	const struct module_row *module = module_of(program);

	if (errno != ENOENT)
		refused(err, "attach to", point);
	else if (set_of(program) & ESSENTIAL)
		error_set(err, "bpf: this kernel has no %s; use --source ftrace", point);
	else
		error_set(err, "bpf: this %s has no %s, so its %s lack events",
			  module ? module->name : "sunrpc", point,
			  module ? module->subject : "connections");
}

/* Attach all that can be. Fails if one cannot, unless it is optional and its point is missing. */
static int attach(struct programs *programs, unsigned int sets, struct error *err)
{
	struct bpf_program *program;
	char point[NAME_SIZE];
	int result = 0;

	bpf_object__for_each_program(program, programs->object) {
		bool is_optional = span_has(span_of(bpf_program__name(program)), OPTIONAL_SUFFIX);

		if (!(sets & set_of(program)) || !bpf_program__autoload(program))
			continue;
		for (struct span left = span_of(attach_points(program)); left.len;) {
			span_copy(point, sizeof(point), span_take(&left, ','));
			if (attach_to(programs, program, point) || (is_optional && errno == ENOENT))
				continue;
			report_unattached(program, point, err);
			result = -1;
		}
	}
	return result;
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

/* The map and the mapping keep the ring, so its descriptor is not needed afterwards. */
static int add_cpu_ring(struct programs *programs, u32 index)
{
	size_t size = programs->config.ring_size;
	int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "xprt_cpu_ring", 0, 0, size, NULL);
	int result;

	if (fd < 0)
		return -1;
	result = bpf_map_update_elem(bpf_map__fd(map_named(programs, "cpu_rings")), &index, &fd,
				     0) ||
		 rings_add(&programs->rings, fd, size);
	close(fd);
	return result;
}

static int add_rings(struct programs *programs, struct error *err)
{
	int result = rings_add(&programs->rings, bpf_map__fd(map_named(programs, "conn_reports")),
			       CONN_RING_SIZE);

	for (u32 i = 0; !result && i < programs->config.nr_rings; i++)
		result = add_cpu_ring(programs, i);
	if (result)
		return fail(err, "bpf: cannot make the rings: %s; lower --buffer-size",
			    strerror(errno));
	return 0;
}

static int share_memory(struct programs *programs, struct error *err)
{
	programs->shared = map_memory(programs, ".bss");
	programs->cpus = map_memory(programs, "cpus");
	programs->held = map_memory(programs, "held_requests");
	programs->sums = map_memory(programs, "sums");
	if (!programs->shared || !programs->cpus || !programs->held || !programs->sums)
		return refused(err, "map", "the programs' memory");
	return add_rings(programs, err);
}

/* The kernel's own BTF serves only for a module that is built in. NULL if there is none. */
static struct btf *btf_for(const char *module, struct btf *kernel)
{
	return host_is_built_in(module) ? btf__new_empty_split(kernel) :
					  host_module_btf(module, kernel);
}

static void attach_module(struct programs *programs, const struct module_row *module,
			  struct btf *kernel, struct error *notice)
{
	struct btf *btf = btf_for(module->name, kernel);

	if (!module->find_members(programs->shared->members, btf, notice)) {
		attach(programs, module->sets, notice);
		programs->shared->follows_calls |= !!(module->sets & SET_NFS);
	}
	btf__free(btf);
}

/* Detach from a module that has gone. True if there is a new one to attach to. */
static bool has_new_instance(struct programs *programs, const struct module_row *module)
{
	struct followed *followed = &programs->followed[module - modules];
	u64 instance = module->sets & programs->config.sets ? host_module_instance(module->name) :
							      0;

	if (instance == followed->instance)
		return false;
	detach(&followed->links);
	followed->instance = instance;
	return instance;
}

static int find_members(struct xprt_bpf_member *members, unsigned int sets, struct btf *kernel,
			struct error *err)
{
	struct btf *sunrpc = btf_for("sunrpc", kernel);
	int result = sunrpc ? members_find_sunrpc(members, sunrpc, err) :
			      refused(err, "read", "sunrpc's BTF");

	btf__free(sunrpc);
	return result || !(sets & (SET_APP | SET_WAIT)) ? result :
							  members_find_kernel(members, kernel, err);
}

/* A map that none of the wanted sets uses gets one entry. */
static void size_maps(const struct programs *programs)
{
	const struct programs_config *config = &programs->config;
	const struct {
		const char *name;
		u32 entries;
		unsigned int used_by;
	} maps[] = {
		{ "cpu_rings", config->nr_rings, ~0U },
		{ "conn_reports", CONN_RING_SIZE, ~0U },
		{ "cpus", config->nr_cpus, ~0U },
		{ "sums", config->nr_cpus * XPRT_BPF_NR_SUMS, SET_LIGHT },
		{ "calls", NR_CALLS, SET_APP },
		{ "direct_calls", NR_CALLS, SET_APP },
		{ "writers", NR_WRITERS, SET_APP },
		{ "nfsd_threads", NR_NFSD_THREADS, SET_WAIT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		bpf_map__set_max_entries(map_named(programs, maps[i].name),
					 config->sets & maps[i].used_by ? maps[i].entries : 1);
}

static int attach_with_btf(struct programs *programs, struct btf *kernel, struct error *notice,
			   struct error *err)
{
	unsigned int sets = programs->config.sets;
	struct xprt_bpf_member members[XPRT_BPF_NR_MEMBERS] = { 0 };

	if (find_members(members, sets, kernel, err) || open_object(programs, err))
		return -1;
	programs->tracepoints_preempted = host_preempts_tracepoints(kernel);
	size_maps(programs);
	if (load(programs, sets, err) || share_memory(programs, err))
		return -1;
	memcpy(programs->shared->members, members, sizeof(members));
	if (attach(programs, ESSENTIAL, err))
		return -1;
	attach(programs, SET_STATE | SET_CONN, notice);
	programs->shared->follows_faults = !attach(programs, SET_FAULT, notice);
	for (size_t i = 0; i < NR_FOLLOWED; i++)
		if (has_new_instance(programs, &modules[i]))
			attach_module(programs, &modules[i], kernel, notice);
	return 0;
}

int programs_attach(struct programs *programs, const struct programs_config *config,
		    struct error *notice, struct error *err)
{
	struct btf *kernel;
	int result;

	libbpf_set_print(on_log);
	if (host_check_bpf(err))
		return -1;
	kernel = btf__load_vmlinux_btf();
	if (!kernel)
		return refused(err, "read", "the kernel's BTF");
	programs->config = *config;
	result = attach_with_btf(programs, kernel, notice, err);
	btf__free(kernel);
	return result;
}

void programs_follow_modules(struct programs *programs, struct error *notice)
{
	for (const struct module_row *module = modules; module < modules + NR_FOLLOWED; module++) {
		struct btf *kernel;

		if (!has_new_instance(programs, module))
			continue;
		kernel = btf__load_vmlinux_btf();
		if (kernel)
			attach_module(programs, module, kernel, notice);
		else
			refused(notice, "read", "the kernel's BTF");
		btf__free(kernel);
		error_set(notice,
			  "bpf: %s was loaded while tracing, so its first %s can lack events",
			  module->name, module->subject);
	}
}

u64 programs_new_misses(struct programs *programs)
{
	u64 before = programs->misses;
	struct bpf_program *program;

	programs->misses = 0;
	bpf_object__for_each_program(program, programs->object) {
		struct bpf_prog_info info = { 0 };
		u32 size = sizeof(info);

		/* The programs count those of SET_FAULT that matter. */
		if (set_of(program) & ~SET_FAULT && bpf_program__autoload(program) &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			programs->misses += info.recursion_misses;
	}
	programs->misses = MAX(programs->misses, before);
	return programs->misses - before;
}

void programs_remove(struct programs *programs)
{
	for (size_t i = 0; i < NR_FOLLOWED; i++)
		detach(&programs->followed[i].links);
	detach(&programs->links);
	rings_clear(&programs->rings);
	unmap_memory(programs, ".bss", programs->shared);
	unmap_memory(programs, "cpus", programs->cpus);
	unmap_memory(programs, "held_requests", programs->held);
	unmap_memory(programs, "sums", programs->sums);
	bpf_object__close(programs->object);
	*programs = (struct programs){ 0 };
}
