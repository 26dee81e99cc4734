/* Text from a file, for formats that have no escapes of their own. */
#ifndef FXL_BASE_VISIBLE_H
#define FXL_BASE_VISIBLE_H

#include "base/out.h"

/* Spells out, as Python would, each character that could end a line, steer a terminal or break XML. */
void fxl_write_visible(fxl_out *out, fxl_text text);

/* Writes `&`, `<`, `>` and `"` as entities. The text must be visible already. */
void fxl_write_xml_text(fxl_out *out, fxl_text text);

#endif
