// Runs SPIR-V through cl_khr_il_program with LWJGL 3, on every OpenCL device that has it, and checks the result.
// The class path needs lwjgl, lwjgl-opencl and lwjgl's natives-linux.
//
//     sealevel exec -- java examples/Saxpy.java build/examples/saxpy.spv
import static org.lwjgl.opencl.CL10.*;
import static org.lwjgl.opencl.KHRILProgram.clCreateProgramWithILKHR;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.lwjgl.BufferUtils;
import org.lwjgl.PointerBuffer;
import org.lwjgl.opencl.CL;
import org.lwjgl.opencl.CLCapabilities;

public class Saxpy {
    static final int N = 4096, MAX_HANDLES = 16;

    static void check(int result) {
        if (result != CL_SUCCESS)
            throw new IllegalStateException("OpenCL gave " + result);
    }

    static void runOn(long device, ByteBuffer spirv) {
        var result = BufferUtils.createIntBuffer(1);
        long context = clCreateContext(null, device, null, 0, result);
        check(result.get(0));
        long queue = clCreateCommandQueue(context, device, 0, result);
        check(result.get(0));
        long program = clCreateProgramWithILKHR(context, spirv, result);
        check(result.get(0));
        check(clBuildProgram(program, device, "", null, 0));
        long kernel = clCreateKernel(program, "saxpy", result);
        check(result.get(0));

        var values = BufferUtils.createFloatBuffer(N);
        for (int i = 0; i < N; i++)
            values.put(i, i);
        long y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values, result);
        long x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values, result);
        check(clSetKernelArg1p(kernel, 0, y));
        check(clSetKernelArg1p(kernel, 1, x));
        check(clSetKernelArg1f(kernel, 2, 0.5f));
        check(clEnqueueNDRangeKernel(queue, kernel, 1, null, BufferUtils.createPointerBuffer(1).put(0, N), null, null, null));
        check(clEnqueueReadBuffer(queue, y, true, 0, values, null, null));
        for (int i = 0; i < N; i++)
            if (values.get(i) != 1.5f * i)
                throw new IllegalStateException("y[" + i + "] is " + values.get(i));

        check(clReleaseMemObject(x));
        check(clReleaseMemObject(y));
        check(clReleaseKernel(kernel));
        check(clReleaseProgram(program));
        check(clReleaseCommandQueue(queue));
        check(clReleaseContext(context));
    }

    public static void main(String[] arguments) throws IOException {
        byte[] bytes = Files.readAllBytes(Path.of(arguments[0]));
        ByteBuffer spirv = BufferUtils.createByteBuffer(bytes.length).put(bytes).flip();
        PointerBuffer platforms = BufferUtils.createPointerBuffer(MAX_HANDLES);
        check(clGetPlatformIDs(platforms, (int[]) null));
        int runs = 0;
        for (int i = 0; i < MAX_HANDLES && platforms.get(i) != 0; i++) {
            PointerBuffer devices = BufferUtils.createPointerBuffer(MAX_HANDLES);
            if (clGetDeviceIDs(platforms.get(i), CL_DEVICE_TYPE_ALL, devices, (int[]) null) != CL_SUCCESS)
                continue; // LWJGL throws if it is asked about a platform with no device.
            CLCapabilities platform = CL.createPlatformCapabilities(platforms.get(i));
            for (int j = 0; j < MAX_HANDLES && devices.get(j) != 0; j++) {
                if (!CL.createDeviceCapabilities(devices.get(j), platform).cl_khr_il_program)
                    continue;
                runOn(devices.get(j), spirv);
                System.out.println("device " + runs++ + ": saxpy from SPIR-V is right");
            }
        }
        if (runs == 0)
            throw new IllegalStateException("no device has cl_khr_il_program");
    }
}
