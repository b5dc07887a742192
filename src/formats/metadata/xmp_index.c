#include "formats/metadata/xmp_index.h"

#include <expat.h>
#include <limits.h>

#include "formats/metadata/preview.h"
#include "formats/metadata/xmp_names.h"

/* Far beyond real packets. Each takes dozens of times its bytes in memory. */
enum { MAX_OUTER_NAMESPACES = 256, MAX_DEPTH = 256, MAX_PROPERTIES = 1 << 18 };

/* An element whose end is awaited. */
struct open_property {
    int depth; /* 0 for none */
    size_t number;
};

/* Expat checks the syntax and finds the tags. Its handling of namespaces is not used: it takes
 * memory in proportion to a namespace's length times the number of attributes. */
struct indexer {
    XML_Parser parser;
    struct bytes packet;
    struct xmp_index *index;
    struct xmp_prefixes prefixes;
    int depth, rdf_depth, outer_namespaces;
    struct open_property outer, position;
    cuimg_error *error;
    bool failed;
};

struct attribute {
    struct bytes whole, name, value;
};

static bool is_space(uint8_t byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

struct bytes skip_spaces(struct bytes text) {
    while (text.size > 0 && is_space(text.data[0]))
        text = bytes_after(text, 1);
    return text;
}

/* These two take from a start tag that is known to be well-formed, so ends with a >. */
static struct bytes take_name(struct bytes *tag) {
    const uint8_t *start = tag->data, *end = start;
    while (!is_space(*end) && *end != '=' && *end != '/' && *end != '>')
        end++;
    *tag = bytes_between(end, end_of(*tag));
    return bytes_between(start, end);
}

static bool take_attribute(struct bytes *tag, struct attribute *attribute) {
    const uint8_t *start = tag->data;
    *tag = skip_spaces(*tag);
    attribute->name = take_name(tag);
    if (attribute->name.size == 0)
        return false;
    const struct bytes quoted = skip_spaces(bytes_after(skip_spaces(*tag), 1));
    const uint8_t *closing = memchr(quoted.data + 1, quoted.data[0], quoted.size - 1);
    attribute->value = bytes_between(quoted.data + 1, closing);
    attribute->whole = bytes_between(start, closing + 1);
    *tag = bytes_between(closing + 1, end_of(*tag));
    return true;
}

static void stop(struct indexer *indexer) {
    indexer->failed = true;
    XML_StopParser(indexer->parser, XML_FALSE);
}

static void refuse(struct indexer *indexer, const char *reason) {
    error_set(indexer->error, CUIMG_ERROR_CORRUPT, "%s", reason);
    stop(indexer);
}

static void add(struct indexer *indexer, enum xmp_role role, struct attribute place) {
    const struct xmp_property property = {role, indexer->outer.depth > 0, place.whole, place.name,
                                          place.value};
    if (xmp_property_count(indexer->index) == MAX_PROPERTIES)
        refuse(indexer, "too many properties");
    else if (!buffer_append(&indexer->index->properties, &property, sizeof property,
                            indexer->error))
        stop(indexer);
}

static void open_property(struct indexer *indexer, struct open_property *open, enum xmp_role role,
                          struct attribute place) {
    /* Taking either out would leave no XML: the second could join the text around it to ]]>. */
    if (indexer->depth == 1 || place.whole.data[-1] == ']') {
        refuse(indexer, "a property out of place");
        return;
    }
    const size_t number = xmp_property_count(indexer->index);
    add(indexer, role, place);
    if (!indexer->failed)
        *open = (struct open_property){indexer->depth, number};
}

static void close_property(struct indexer *indexer, struct open_property *open, struct bytes tag) {
    if (open->depth != indexer->depth)
        return;
    struct xmp_property *property = &xmp_properties(indexer->index)[open->number];
    property->whole = bytes_between(property->whole.data, end_of(tag));
    property->value = bytes_between(property->value.data, tag.data);
    open->depth = 0;
}

/* A preview takes the outermost property around it along. */
static enum xmp_role find_role(struct indexer *indexer, struct bytes name, struct bytes value) {
    enum xmp_role role = xmp_role_of(&indexer->prefixes, name);
    if (role != XMP_ATTACHMENT && is_encoded_picture(skip_spaces(value)))
        role = XMP_PREVIEW;
    if (role == XMP_PREVIEW && indexer->outer.depth > 0) {
        struct xmp_property *outer = &xmp_properties(indexer->index)[indexer->outer.number];
        outer->role = outer->role == XMP_ATTACHMENT ? XMP_ATTACHMENT : XMP_PREVIEW;
    }
    return role;
}

static void index_attribute(struct indexer *indexer, struct attribute attribute) {
    const bool outside = indexer->rdf_depth == 0 || indexer->depth <= indexer->rdf_depth;
    if (starts_with(attribute.name, LITERAL_BYTES("xmlns"))) {
        if (outside && ++indexer->outer_namespaces > MAX_OUTER_NAMESPACES)
            refuse(indexer, "too many namespaces");
        else if (outside)
            add(indexer, XMP_NAMESPACE, attribute);
        return;
    }
    const enum xmp_role role = find_role(indexer, attribute.name, attribute.value);
    if (indexer->outer.depth > 0
            ? role == XMP_POSITION
            : role != XMP_OTHER || (!outside && !is_rdf_syntax(&indexer->prefixes, attribute.name)))
        add(indexer, role, attribute);
}

/* Of an empty element's end, this is the no bytes after its tag. */
static struct bytes current_tag(const struct indexer *indexer) {
    return (struct bytes){indexer->packet.data + XML_GetCurrentByteIndex(indexer->parser),
                          (size_t)XML_GetCurrentByteCount(indexer->parser)};
}

static void index_element(struct indexer *indexer, struct bytes tag, struct bytes name) {
    const bool empty = tag.data[tag.size - 2] == '/';
    const struct attribute place = {
        tag, name, bytes_between(end_of(tag), empty ? end_of(tag) : end_of(indexer->packet))};
    /* Text in the root is no property's value, though it may come first once one is taken out. */
    const enum xmp_role role =
        find_role(indexer, name, indexer->depth > 1 ? place.value : (struct bytes){tag.data, 0});
    if (indexer->depth == 1)
        indexer->index->root = tag;
    if (indexer->outer.depth > 0) {
        if (role == XMP_POSITION && indexer->position.depth == 0)
            open_property(indexer, &indexer->position, role, place);
    } else if (role != XMP_OTHER ||
               (indexer->rdf_depth > 0 && indexer->depth == indexer->rdf_depth + 2)) {
        open_property(indexer, &indexer->outer, role, place);
    } else if (indexer->rdf_depth == 0 && !empty && is_rdf_root(&indexer->prefixes, name)) {
        indexer->rdf_depth = indexer->depth;
        indexer->index->content = (struct bytes){end_of(tag), 0};
    }
}

static void on_start(void *context, const XML_Char *element, const XML_Char **attributes) {
    struct indexer *indexer = context;
    if (++indexer->depth > MAX_DEPTH) {
        refuse(indexer, "too deeply nested");
        return;
    }
    const struct bytes tag = current_tag(indexer);
    struct bytes after_name = bytes_after(tag, 1);
    const struct bytes name = take_name(&after_name);
    struct attribute attribute;
    for (struct bytes rest = after_name; take_attribute(&rest, &attribute);)
        if (take_prefix(&attribute.name, LITERAL_BYTES("xmlns")))
            xmp_declare(&indexer->prefixes, bytes_after(attribute.name, 1), attribute.value);
    index_element(indexer, tag, name);
    for (struct bytes rest = after_name; !indexer->failed && take_attribute(&rest, &attribute);)
        index_attribute(indexer, attribute);
}

static void on_end(void *context, const XML_Char *element) {
    struct indexer *indexer = context;
    struct xmp_index *index = indexer->index;
    if (indexer->failed)
        return;
    const struct bytes tag = current_tag(indexer);
    close_property(indexer, &indexer->position, tag);
    close_property(indexer, &indexer->outer, tag);
    if (indexer->depth == indexer->rdf_depth) {
        index->content = bytes_between(index->content.data, tag.data);
        indexer->rdf_depth = 0;
    }
    if (--indexer->depth == 0)
        index->root = bytes_between(index->root.data, end_of(tag));
}

static void on_document_type(void *context, const XML_Char *name, const XML_Char *system_id,
                             const XML_Char *public_id, int has_internal_subset) {
    refuse(context, "a document type");
}

static bool fail_in_expat(enum XML_Error code, cuimg_error *error) {
    return code == XML_ERROR_NO_MEMORY
               ? fail(error, CUIMG_ERROR_MEMORY, "out of memory in expat")
               : fail(error, CUIMG_ERROR_CORRUPT, "%s", XML_ErrorString(code));
}

bool xmp_index(struct xmp_index *index, struct bytes packet, cuimg_error *error) {
    *index = (struct xmp_index){0};
    /* Expat would take zeros for a sign of UTF-16, and cannot hold a gibibyte. */
    if (packet.size == 0 || packet.size > INT_MAX / 4 || memchr(packet.data, 0, packet.size))
        return fail(error, CUIMG_ERROR_CORRUPT, "not UTF-8 text");
    struct indexer indexer = {.parser = XML_ParserCreate("UTF-8"),
                              .packet = packet,
                              .index = index,
                              .prefixes = usual_xmp_prefixes(),
                              .error = error};
    if (!indexer.parser)
        return fail_in_expat(XML_ERROR_NO_MEMORY, error);
    XML_SetUserData(indexer.parser, &indexer);
    XML_SetElementHandler(indexer.parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(indexer.parser, on_document_type);
    const bool parsed = XML_Parse(indexer.parser, (const char *)packet.data, (int)packet.size,
                                  XML_TRUE) == XML_STATUS_OK;
    const bool ok =
        !indexer.failed && (parsed || fail_in_expat(XML_GetErrorCode(indexer.parser), error));
    XML_ParserFree(indexer.parser);
    for (size_t i = 0; i < xmp_property_count(index); i++)
        index->roles |= 1U << xmp_properties(index)[i].role;
    return ok;
}

bool splice_replace(struct splice *splice, struct bytes old, struct bytes fresh,
                    cuimg_error *error) {
    if (old.data < splice->rest.data)
        return true;
    const struct bytes before = bytes_between(splice->rest.data, old.data);
    splice->rest = bytes_between(end_of(old), end_of(splice->rest));
    return append_bytes(&splice->made, before, error) && append_bytes(&splice->made, fresh, error);
}

bool splice_end(struct splice *splice, bool ok, struct buffer *to, cuimg_error *error) {
    return replace_buffer(to, &splice->made,
                          ok && append_bytes(&splice->made, splice->rest, error));
}
