/* The formats node-link and graphml: one directed graph of every node, those of subgraphs included. */
#include "base/sort.h"
#include "base/visible.h"
#include "codec/json_writer.h"
#include "ir/lookahead.h"
#include "write/tables/listing.h"
#include "write/writer.h"

typedef struct network network;

typedef struct syntax {
    void (*node)(network *net, uint32_t graph, uint32_t node);
    /* `net->printed` holds the names of the values that pass along the edge. */
    void (*edge)(network *net, fxl_text source, fxl_text target);
} syntax;

struct network {
    fxl_listing listing;
    const syntax *syntax;
    fxl_out *out;
    fxl_json_writer json;
    fxl_out printed, visible;
    fxl_text **ids; /* By graph and node. */
    fxl_text user;  /* The id of the node whose edges are being written. */
};

/* A node's label, after the path of its subgraph, and with a number if another node has the same. */
static bool make_id(network *net, fxl_text_map *taken, uint32_t g, uint32_t index) {
    fxl_arena *scratch = &net->listing.task->scratch;
    const fxl_graph *graph = &net->listing.program->graphs.items[g];
    fxl_out *id = &net->printed;
    fxl_write_visible(id, net->listing.paths[g]);
    if (g) fxl_out_char(id, '/');
    fxl_write_visible(id, fxl_node_label(graph, &graph->nodes.items[index]));
    while (id->status == FXL_OK && fxl_text_map_get(taken, fxl_out_contents(id))) {
        fxl_out_char(id, '#');
        fxl_out_int(id, taken->count);
    }
    fxl_text text = {fxl_arena_copy(scratch, fxl_out_contents(id).data, id->length, 1), id->length};
    fxl_text_slot *slot = text.data ? fxl_text_map_at(scratch, taken, text) : nullptr;
    FXL_TRY(slot);
    slot->value = text.data;
    net->ids[g][index] = text;
    id->length = 0;
    return true;
}

static bool write_nodes(network *net) {
    const fxl_program *program = net->listing.program;
    fxl_arena *scratch = &net->listing.task->scratch;
    fxl_text_map taken = {0};
    FXL_TRY(net->ids = FXL_NEW(scratch, fxl_text *, program->graphs.count));
    for (uint32_t g = 0; g < program->graphs.count; g++) {
        uint32_t count = program->graphs.items[g].nodes.count;
        FXL_TRY(net->ids[g] = FXL_NEW(scratch, fxl_text, count));
        for (uint32_t i = 0; i < count; i++) {
            FXL_TRY(make_id(net, &taken, g, i));
            net->syntax->node(net, g, i);
        }
    }
    return true;
}

static int by_producer(const void *a, const void *b, const void *values) {
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    int order =
        FXL_ORDER(((const fxl_value *)values)[first].producer, ((const fxl_value *)values)[second].producer);
    return order ? order : FXL_ORDER(first, second);
}

static bool write_subgraph_edge(void *context, fxl_arg *arg) {
    network *net = context;
    const fxl_graph *subgraph = &net->listing.program->graphs.items[arg->graph];
    fxl_out_name(&net->printed, subgraph->name);
    net->syntax->edge(net, net->ids[arg->graph][subgraph->nodes.count - 1], net->user);
    return true;
}

static void prefetch_sources(const network *net, uint32_t g, uint32_t first_node) {
    const fxl_graph *graph = &net->listing.program->graphs.items[g];
    uint32_t values[FXL_MOST_SCATTERED],
        count = fxl_scattered_values(graph, first_node, FXL_USED_VALUES, values);
    for (uint32_t i = 0; i < count; i++) {
        const fxl_value *value = &graph->values.items[values[i]];
        fxl_prefetch(fxl_name_chars(value->name));
        if (net->ids[g][value->producer].length) fxl_prefetch(net->ids[g][value->producer].data);
    }
}

static bool write_edges(network *net, uint32_t g) {
    fxl_arena *scratch = &net->listing.task->scratch;
    const fxl_graph *graph = &net->listing.program->graphs.items[g];
    const fxl_value *values = graph->values.items;
    fxl_indices used = {0};
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        const fxl_args *args = &graph->nodes.items[node].args;
        net->user = net->ids[g][node];
        if (node % FXL_PREFETCH_BATCH == 0) prefetch_sources(net, g, node);
        used.count = 0;
        FXL_TRY(fxl_args_values(scratch, args, &used) && FXL_SORT(scratch, &used, by_producer, values));
        for (uint32_t i = 0; i < used.count; i++) {
            const fxl_value *value = &values[used.items[i]];
            const fxl_value *next = i + 1 < used.count ? &values[used.items[i + 1]] : nullptr;
            if (next == value) continue;
            fxl_out_name(&net->printed, value->name);
            if (next && next->producer == value->producer) {
                fxl_out_chars(&net->printed, ", ");
            } else {
                net->syntax->edge(net, net->ids[g][value->producer], net->user);
            }
        }
        fxl_args_each(args, FXL_ARG_GRAPH, write_subgraph_edge, net);
    }
    return true;
}

static bool open_network(fxl_job *job, const syntax *spelling, network *net) {
    fxl_out memory = fxl_out_to_memory(&job->task.scratch);
    *net = (network){.syntax = spelling,
                     .out = &job->out,
                     .json = {&job->out, false},
                     .printed = memory,
                     .visible = memory};
    return fxl_listing_open(job, &net->listing);
}

static bool write_all_edges(network *net) {
    for (uint32_t g = 0; g < net->listing.program->graphs.count; g++) FXL_TRY(write_edges(net, g));
    return fxl_out_flush(net->listing.task, &net->printed) && fxl_out_flush(net->listing.task, &net->visible);
}

static void write_json_shape(network *net, const fxl_tensor_meta *tensor) {
    if (!tensor || tensor->lacks & FXL_TENSOR_LACKS_SIZES) {
        fxl_json_null(&net->json);
        return;
    }
    fxl_json_open(&net->json, '[');
    for (uint32_t i = 0; i < tensor->sizes.count; i++) {
        const fxl_sym *size = &tensor->sizes.items[i];
        if (fxl_sym_is_int(size)) {
            fxl_json_int(&net->json, size->number.integer);
        } else {
            fxl_json_name(&net->json, size->formula ? size->formula->display : nullptr);
        }
    }
    fxl_json_close(&net->json, ']');
}

static void write_json_printed(network *net, const char *key) {
    fxl_json_key(&net->json, key);
    if (net->printed.length) {
        fxl_json_printed(&net->json, &net->printed);
    } else {
        fxl_json_null(&net->json);
    }
}

static void write_json_node(network *net, uint32_t g, uint32_t index) {
    const fxl_graph *graph = &net->listing.program->graphs.items[g];
    const fxl_node *node = &graph->nodes.items[index];
    fxl_json_writer *json = &net->json;
    fxl_json_open(json, '{');
    fxl_json_text(fxl_json_key(json, "id"), net->ids[g][index]);
    fxl_json_text(fxl_json_key(json, "label"), fxl_node_label(graph, node));
    fxl_json_chars(fxl_json_key(json, "op"), fxl_op_name(node->op));
    fxl_json_text(fxl_json_key(json, "target"), fxl_listed_target(graph, node));
    fxl_json_key(json, "tensor_shape");
    write_json_shape(net, fxl_listed_tensor(graph, node));
    fxl_print_listed_dtype(&net->printed, fxl_listed_tensor(graph, node));
    write_json_printed(net, "dtype");
    fxl_print_node_type(&net->printed, graph, node);
    write_json_printed(net, "type");
    fxl_json_text(fxl_json_key(json, "subgraph"), net->listing.paths[g]);
    fxl_json_close(json, '}');
}

static void write_json_edge(network *net, fxl_text source, fxl_text target) {
    fxl_json_writer *json = &net->json;
    fxl_json_open(json, '{');
    fxl_json_text(fxl_json_key(json, "source"), source);
    fxl_json_text(fxl_json_key(json, "target"), target);
    write_json_printed(net, "values");
    fxl_json_close(json, '}');
}

static bool write_node_link(fxl_job *job) {
    static const syntax json_syntax = {write_json_node, write_json_edge};
    network net;
    fxl_json_writer *json = &net.json;
    FXL_TRY(open_network(job, &json_syntax, &net));
    fxl_json_open(json, '{');
    fxl_json_bool(fxl_json_key(json, "directed"), true);
    fxl_json_bool(fxl_json_key(json, "multigraph"), false);
    fxl_json_open(fxl_json_key(json, "graph"), '{');
    fxl_json_text(fxl_json_key(json, "name"), fxl_name_text(net.listing.program->name));
    fxl_json_close(json, '}');
    fxl_json_open(fxl_json_key(json, "nodes"), '[');
    FXL_TRY(write_nodes(&net));
    fxl_json_close(json, ']');
    fxl_json_open(fxl_json_key(json, "edges"), '[');
    FXL_TRY(write_all_edges(&net));
    fxl_json_close(json, ']');
    fxl_json_close(json, '}');
    fxl_out_char(net.out, '\n');
    return true;
}

static void write_xml(network *net, const char *before, fxl_text raw, const char *after) {
    net->visible.length = 0;
    fxl_write_visible(&net->visible, raw);
    fxl_text text = fxl_out_contents(&net->visible);
    fxl_out_chars(net->out, before);
    fxl_write_xml_text(net->out, text);
    fxl_out_chars(net->out, after);
}

static void write_xml_printed(network *net, const char *before) {
    write_xml(net, before, fxl_out_contents(&net->printed), "</data>");
    net->printed.length = 0;
}

static void write_xml_node(network *net, uint32_t g, uint32_t index) {
    const fxl_graph *graph = &net->listing.program->graphs.items[g];
    const fxl_node *node = &graph->nodes.items[index];
    write_xml(net, "    <node id=\"", net->ids[g][index], "\">");
    write_xml(net, "<data key=\"label\">", fxl_node_label(graph, node), "</data>");
    write_xml(net, "<data key=\"op\">", fxl_text_of(fxl_op_name(node->op)), "</data>");
    write_xml(net, "<data key=\"target\">", fxl_listed_target(graph, node), "</data>");
    fxl_print_listed_shape(&net->printed, fxl_listed_tensor(graph, node));
    write_xml_printed(net, "<data key=\"tensor_shape\">");
    fxl_print_listed_dtype(&net->printed, fxl_listed_tensor(graph, node));
    write_xml_printed(net, "<data key=\"dtype\">");
    fxl_print_node_type(&net->printed, graph, node);
    write_xml_printed(net, "<data key=\"type\">");
    write_xml(net, "<data key=\"subgraph\">", net->listing.paths[g], "</data></node>\n");
}

static void write_xml_edge(network *net, fxl_text source, fxl_text target) {
    write_xml(net, "    <edge source=\"", source, "\"");
    write_xml(net, " target=\"", target, "\">");
    write_xml_printed(net, "<data key=\"values\">");
    fxl_out_chars(net->out, "</edge>\n");
}

static bool write_graphml(fxl_job *job) {
    static const syntax xml_syntax = {write_xml_node, write_xml_edge};
    static const char *const keys[][2] = {{"label", "node"},        {"op", "node"},     {"target", "node"},
                                          {"tensor_shape", "node"}, {"dtype", "node"},  {"type", "node"},
                                          {"subgraph", "node"},     {"values", "edge"}, {"name", "graph"}};
    network net;
    FXL_TRY(open_network(job, &xml_syntax, &net));
    fxl_out_chars(net.out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                           "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n");
    for (size_t i = 0; i < FXL_COUNT_OF(keys); i++) {
        fxl_out_format(net.out, "  <key id=\"%s\" for=\"%s\" attr.name=\"%s\" attr.type=\"string\"/>\n",
                       keys[i][0], keys[i][1], keys[i][0]);
    }
    write_xml(&net, "  <graph edgedefault=\"directed\">\n    <data key=\"name\">",
              fxl_name_text(net.listing.program->name), "</data>\n");
    FXL_TRY(write_nodes(&net) && write_all_edges(&net));
    fxl_out_chars(net.out, "  </graph>\n</graphml>\n");
    return true;
}

const fxl_writer fxl_node_link_format = {
    "node-link", "node-link.json", "application/json", "NetworkX node-link JSON", "", write_node_link};
const fxl_writer fxl_graphml_format = {
    "graphml", "graphml",    "application/graphml+xml", "GraphML, for NetworkX, Gephi and yEd",
    "",        write_graphml};
