// SPDX-License-Identifier: GPL-2.0
#include "source/packed/library.h"

#include <dlfcn.h>
#include <string.h>

const char *library_load(const char *soname, const char *const *names, void *pointers)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		return dlerror();
	for (; *names; names++) {
		void *function = dlsym(library, *names);

		if (!function)
			return dlerror();
		pointers = mempcpy(pointers, &function, sizeof(function));
	}
	return NULL;
}
