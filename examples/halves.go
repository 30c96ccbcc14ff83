// Runs saxpy on the second half of an array by a global offset, on each device of the first Level Zero driver. It also
// fetches the kernel's machine code and the device's copy bandwidth. It needs cgo, and a loader of 1.19 or later.
//
//	sealevel exec -- go run examples/halves.go build/examples/saxpy.spv
package main

/*
// The system's headers and loader may be too old, so those of a built checkout come first.
#cgo CFLAGS: -I${SRCDIR}/../.deps/usr/include
#cgo LDFLAGS: -L${SRCDIR}/../build/lib/loader -l:libze_loader.so.1
#include <level_zero/ze_api.h>
#include <stdlib.h>
*/
import "C"

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"unsafe"
)

const half, group = 4096, 64

func check(result C.ze_result_t) {
	if result != C.ZE_RESULT_SUCCESS {
		log.Panicf("Level Zero gave %#x", result)
	}
}

func build(context C.ze_context_handle_t, device C.ze_device_handle_t, spirv []byte) (kernel C.ze_kernel_handle_t) {
	// Go's memory may not be named from inside a struct that C receives.
	code, name := C.CBytes(spirv), C.CString("saxpy")
	defer C.free(code)
	defer C.free(unsafe.Pointer(name))
	var module C.ze_module_handle_t
	desc := C.ze_module_desc_t{stype: C.ZE_STRUCTURE_TYPE_MODULE_DESC, format: C.ZE_MODULE_FORMAT_IL_SPIRV,
		inputSize: C.size_t(len(spirv)), pInputModule: (*C.uint8_t)(code)}
	check(C.zeModuleCreate(context, device, &desc, &module, nil))
	check(C.zeKernelCreate(module, &C.ze_kernel_desc_t{stype: C.ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName: name}, &kernel))
	return kernel
}

// Makes the array 0, 1, 2 and so on, and gives it to the kernel.
func bindRange(context C.ze_context_handle_t, kernel C.ze_kernel_handle_t, index C.uint32_t) []float32 {
	var memory unsafe.Pointer
	desc := C.ze_host_mem_alloc_desc_t{stype: C.ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC}
	check(C.zeMemAllocHost(context, &desc, 2*half*C.sizeof_float, 0, &memory))
	check(C.zeKernelSetArgumentValue(kernel, index, C.size_t(unsafe.Sizeof(memory)), unsafe.Pointer(&memory)))
	array := unsafe.Slice((*float32)(memory), 2*half)
	for i := range array {
		array[i] = float32(i)
	}
	return array
}

func runSecondHalf(context C.ze_context_handle_t, device C.ze_device_handle_t, kernel C.ze_kernel_handle_t) {
	y, a := bindRange(context, kernel, 0), C.float(2)
	bindRange(context, kernel, 1)
	check(C.zeKernelSetArgumentValue(kernel, 2, C.sizeof_float, unsafe.Pointer(&a)))
	check(C.zeKernelSetGroupSize(kernel, group, 1, 1))
	check(C.zeKernelSetGlobalOffsetExp(kernel, half, 0, 0))

	var list C.ze_command_list_handle_t
	desc := C.ze_command_queue_desc_t{stype: C.ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, mode: C.ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS}
	check(C.zeCommandListCreateImmediate(context, device, &desc, &list))
	check(C.zeCommandListAppendLaunchKernel(list, kernel, &C.ze_group_count_t{half / group, 1, 1}, nil, 0, nil))
	check(C.zeCommandListDestroy(list))
	for i, got := range y {
		if want := float32(i + i/half*2*i); got != want {
			log.Fatalf("y[%d] is %g, not %g", i, got, want)
		}
	}
}

// An ELF object on the CPU, and PTX or a cubin on an NVIDIA GPU.
func machineCode(kernel C.ze_kernel_handle_t) []byte {
	var size C.size_t
	check(C.zeKernelGetBinaryExp(kernel, &size, nil))
	code := make([]byte, size)
	check(C.zeKernelGetBinaryExp(kernel, &size, (*C.uint8_t)(&code[0])))
	if !bytes.HasPrefix(code, []byte("\x7fELF")) && !bytes.Contains(code, []byte(".entry")) {
		log.Fatal("the kernel's binary is neither ELF nor PTX")
	}
	return code
}

func gigabytesPerSecond(device C.ze_device_handle_t) uint32 {
	copies := (*C.ze_copy_bandwidth_exp_properties_t)(C.calloc(1, C.sizeof_ze_copy_bandwidth_exp_properties_t))
	defer C.free(unsafe.Pointer(copies))
	copies.stype = C.ZE_STRUCTURE_TYPE_COPY_BANDWIDTH_EXP_PROPERTIES
	count := C.uint32_t(1)
	check(C.zeDeviceGetCommandQueueGroupProperties(device, &count, &C.ze_command_queue_group_properties_t{
		stype: C.ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES, pNext: unsafe.Pointer(copies)}))
	if copies.copyBandwidth == 0 || copies.copyBandwidthUnit != C.ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC {
		log.Fatal("the driver gives no copy bandwidth")
	}
	return uint32(copies.copyBandwidth)
}

func main() {
	spirv, err := os.ReadFile(os.Args[len(os.Args)-1])
	if len(os.Args) != 2 || err != nil {
		log.Fatal("give the path of saxpy.spv")
	}
	var driver C.ze_driver_handle_t
	var context C.ze_context_handle_t
	var devices [16]C.ze_device_handle_t
	driverCount, deviceCount := C.uint32_t(1), C.uint32_t(len(devices))
	check(C.zeInit(0))
	check(C.zeDriverGet(&driverCount, &driver))
	check(C.zeDeviceGet(driver, &deviceCount, &devices[0]))
	check(C.zeContextCreate(driver, &C.ze_context_desc_t{stype: C.ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context))
	for i, device := range devices[:deviceCount] {
		kernel := build(context, device, spirv)
		runSecondHalf(context, device, kernel)
		fmt.Printf("device %d: %d bytes of code, copies at %d GB/s, and each half is right\n",
			i, len(machineCode(kernel)), gigabytesPerSecond(device))
	}
}
