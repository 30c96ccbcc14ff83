"""Writes Level Zero's dispatch tables from the API's headers.

usage: generate_dispatch.py HEADER_FOLDER OUTPUT_FOLDER SOURCE...

An entry point zeX is implemented if one of the sources defines sl_zeX. Its slot gets a function that makes the
argument checks which the header lists for it, and then calls that. Every other slot answers "unsupported".
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

FAMILIES = {"ze": "core", "zet": "tools", "zes": "sysman", "zer": "runtime"}

# A loader passes a table that is only as long as its version knew, and the headers do not tell when a slot came.
# For each table, this gives its length from each version 1.N on. Slots beyond these date from the headers' version.
LENGTHS = """
ze_global 0:1 10:2; ze_driver 0:5 1:6 6:7 13:8 14:9; ze_driver_exp 7:1; ze_context 0:8 1:9; ze_device_exp 4:1
ze_device 0:14 1:15 2:17 3:18 7:19 12:21 13:22 14:23 15:24 16:27; ze_command_queue 0:4 9:6; ze_fence 0:5
ze_command_list 0:26 3:28 6:29 9:34 12:36 14:38 16:41; ze_command_list_exp 9:6 10:8; ze_image 0:3 3:4 5:5
ze_image_exp 2:2 9:3; ze_mem 0:9 3:10 6:11 9:12 15:13; ze_mem_exp 6:2 7:4; ze_event_pool 0:5 6:6 9:8
ze_event 0:7 6:8 9:11 15:16; ze_event_exp 2:1; ze_module 0:8 3:9; ze_module_build_log 0:2; ze_kernel 0:12
ze_kernel_exp 1:1 2:2 11:3 14:4; ze_sampler 0:2; ze_physical_mem 0:2 15:3; ze_virtual_mem 0:7
ze_fabric_vertex_exp 4:4; ze_fabric_edge_exp 4:3; ze_rtas_builder 13:5; ze_rtas_builder_exp 7:4
ze_rtas_parallel_operation 13:4; ze_rtas_parallel_operation_exp 7:4; zer_global 14:4
zet_metric_programmable_exp 9:4; zet_metric_tracer_exp 10:6; zet_metric_decoder_exp 10:3; zet_device 0:1
zet_device_exp 10:2 13:4; zet_context 0:1; zet_command_list 0:4; zet_command_list_exp 13:1; zet_module 0:1
zet_kernel 0:1; zet_metric 0:2; zet_metric_exp 9:2 11:3; zet_metric_group 0:3; zet_metric_group_exp 2:1 5:2 6:4 9:9
zet_metric_streamer 0:3; zet_metric_query_pool 0:2; zet_metric_query 0:4; zet_tracer_exp 0:5; zet_debug 0:11 5:12
zes_global 5:1; zes_device 0:25 4:29 5:36 7:37 15:38; zes_device_exp 9:2 10:3; zes_driver 0:1 1:2 5:3 8:5
zes_driver_exp 9:1; zes_overclock 5:9; zes_scheduler 0:8; zes_performance_factor 0:3; zes_power 0:8 16:11
zes_frequency 0:17; zes_engine 0:1 7:3; zes_standby 0:3; zes_firmware 0:2 8:3 9:4; zes_firmware_exp 9:2
zes_memory 0:3; zes_fabric_port 0:6 7:8; zes_temperature 0:4; zes_psu 0:2; zes_fan 0:6; zes_led 0:4; zes_ras 0:4
zes_ras_exp 0:2 16:6; zes_diagnostics 0:3; zes_vf_management_exp 9:5 10:8 12:9
"""

# Listed conditions that are not checked here.
WAIVED = {
    "nullptr == pKernelBinary",  # The specification's own example asks for the size in this way.
    "nullptr == desc->pInputModule",  # zeModuleCreate checks these two itself, so that it can give a log.
    "0 == desc->inputSize",
    "size % pattern_size != 0",  # It could divide by zero.
    "0xf < desc->flags",  # Event pools: newer clients use more.
    "zeCommandListCreate: 0x3f < desc->flags",  # They are all hints, so an unknown one does no harm.
    "zeVirtualMemQueryPageSize: 0 == size",  # Programs ask for the smallest page in this way.
    "zePhysicalMemCreate: nullptr == hDevice",  # The same header says that host memory needs none.
    "zeCommandListAppendWaitOnEvents: nullptr == phEvents",  # DPC++ waits for no events in this way.
}


@dataclass
class Function:
    result: str
    parameters: list[str]
    checks: list[tuple[str, str]]  # A condition, and the result that it leads to.

    def arguments(self) -> list[str]:
        return [re.split(r"[\s*]", parameter)[-1] for parameter in self.parameters]


def listed_checks(name: str, comment: str) -> list[tuple[str, str]]:
    checks = []
    for code, conditions in re.findall(r"- ::(ZE_RESULT_ERROR_\w+)\n((?:///\s+\+.*\n)+)", comment):
        for condition in re.findall(r"\+ `(.*)`\n", conditions):
            if not {condition, f"{name}: {condition}"} & WAIVED:
                checks.append((condition.replace("nullptr", "NULL").replace("::", ""), code))
    return sorted(checks, key=lambda check: ("NULL_HANDLE" not in check[1], "NULL_POINTER" not in check[1]))


def read_functions(header: str) -> dict[str, Function]:
    functions = {}
    pattern = r"\n((?:///.*\n)+)ZE_APIEXPORT (\w+) ZE_APICALL\n(\w+)\(\n((?:.*\n)*?)\s*\);"
    for comment, result, name, text in re.findall(pattern, header):
        parameters = [part.strip() for part in re.sub(r"///.*", "", text).split(",")]
        checks = listed_checks(name, comment)
        functions[name] = Function(result, [p for p in parameters if p not in ("", "void")], checks)
    return functions


def checked_call(name: str, function: Function) -> list[str]:
    """Calls the implementation, and tells the checker of the objects that come and go."""
    arguments = function.arguments()
    call = f"sl_{name}({', '.join(arguments)})"
    if name.endswith("Destroy"):
        return [f"if (sl_checking) sl_check_gone({arguments[-1]});", f"return {call};"]
    makes = "Create" in name or name.startswith("zeMemAlloc")
    for parameter, argument in zip(function.parameters, arguments, strict=True):
        made = re.fullmatch(r"(\w+_handle_t)\* ph(?!Devices|BuildLog)\w+|void\*\* pptr", parameter)
        if makes and made:
            note = f'sl_check_made(*{argument}, "{made[1] or "Level Zero allocation"}")'
            return [f"ze_result_t result = {call};", f"if (sl_checking && !result) {note};", "return result;"]
    return [f"return {call};"]


def entry_point(name: str, function: Function, *, implemented: bool) -> str:
    body = []
    if implemented and function.result == "ze_result_t":
        for condition, code in function.checks:
            body.append(f'if ({condition}) return sl_ze_fail({code}, "%s", "{name}: {condition}");')
    if implemented:
        body += checked_call(name, function)
    else:
        body += [f"(void){argument};" for argument in function.arguments()]
        failure = f'sl_ze_fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "{name} is not supported")'
        body.append(f"return {failure if function.result == 'ze_result_t' else 0};")
    head = f"static {function.result} entry_{name}({', '.join(function.parameters) or 'void'})"
    return head + " {\n    " + "\n    ".join(body) + "\n}"


def first_version(table: str, slot: int) -> str:
    row = re.search(rf"\b{table}((?: \d+:\d+)+)", LENGTHS)
    for version, length in re.findall(r"(\d+):(\d+)", row[1] if row else ""):
        if slot < int(length):
            return f"ZE_MAKE_VERSION(1, {version})"
    return "ZE_API_VERSION_CURRENT"


def table_and_getter(family: str, table: str, members: str, getter: str) -> str:
    slots = re.findall(r"_pfn(\w+)_t\s+(pfn\w+);", members)
    lines = [f"static {table}_dditable_t {table}_table = {{"]
    lines += [f"    .{member} = entry_{family}{name}," for name, member in slots]
    lines += [
        "};",
        f"ZE_DLLEXPORT ze_result_t {getter}(ze_api_version_t version, {table}_dditable_t *table) {{",
        "    if (!table) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;",
        "    if (ZE_MAJOR_VERSION(version) != 1) return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;",
    ]
    for index, (_, member) in enumerate(slots):
        lines.append(f"    if (version >= {first_version(table, index)}) table->{member} = {table}_table.{member};")
    return "\n".join([*lines, "    return ZE_RESULT_SUCCESS;", "}"])


def family_tables(family: str, header: str) -> list[str]:
    getters = {table: name for name, table in re.findall(r"(\w+ProcAddrTable)\(\n.*\n\s*(\w+)_dditable_t\*", header)}
    tables = dict(re.findall(r"typedef struct _(\w+)_dditable_t\s*\{(.*?)\}", header, re.DOTALL))
    parts = [table_and_getter(family, table, tables[table], getter) for table, getter in getters.items()]
    parts.append(f"{family}_dditable_driver_t sl_ze_{FAMILIES[family]}_tables = {{ZE_API_VERSION_CURRENT, 1,")
    members = header[header.index(f"struct _{family}_dditable_driver_t") :]
    parts += [f"    .{name} = &{table}_table," for table, name in re.findall(r"(\w+)_dditable_t \*\s*(\w+);", members)]
    return [*parts, "};"]


def main() -> None:
    headers, output, *sources = map(Path, sys.argv[1:])
    code = "".join(source.read_text() for source in sources)
    implemented = sorted(set(re.findall(r"^\w+ sl_(ze[rst]?[A-Z]\w+)\(", code, re.MULTILINE)))
    parts = ['#include "api/ze/objects.h"']
    for family in FAMILIES:
        functions = read_functions((headers / f"{family}_api.h").read_text(encoding="utf-8"))
        parts += [entry_point(name, f, implemented=name in implemented) for name, f in functions.items()]
        parts += family_tables(family, (headers / f"{family}_ddi.h").read_text(encoding="utf-8"))
    parts.append("const sl_ze_named_function sl_ze_functions[] = {")
    parts += [f'    {{"{name}", (void *)entry_{name}}},' for name in implemented]
    (output / "dispatch.c").write_text("\n".join([*parts, "    {0},", "};", ""]))
    declarations = [f"typeof({name}) sl_{name};" for name in implemented]
    (output / "entry_points.h").write_text("\n".join(["#pragma once", *declarations, ""]))


if __name__ == "__main__":
    main()
