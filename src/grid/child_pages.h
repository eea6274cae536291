// Where a composite field's array has its children; see rn_add_composite_field.
#pragma once

#include "grid/block_table.h"

// The fields of a table have the same blocks in the same pages. The result's origin is that of the
// first page, and its pitch that of the pages.
Field rn_get_child_pages(const RnBlockTable *table, const Field *field);
