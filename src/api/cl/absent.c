/* The entry points of optional features that no device has. Each gives the code that the specification sets for that
 * case. */
#include "api/cl/object.h"

static cl_int refuse(const char *name, cl_int code) {
    return sl_cl_fail(code, "%s needs a feature that Sealevel does not have", name);
}

static void *make_nothing(const char *name, cl_int code, cl_int *error) {
    refuse(name, code);
    SL_CL_GIVE(error, code);
    return NULL;
}

/* The headers check the parameters. MAKE_NOTHING adds the last one, through which the code goes. */
#define REFUSE(code, name, ...)                                                                                        \
    cl_int name(__VA_ARGS__) {                                                                                         \
        return refuse(#name, code);                                                                                    \
    }
#define MAKE_NOTHING(code, type, name, ...)                                                                            \
    type name(__VA_ARGS__, cl_int *error) {                                                                            \
        return make_nothing(#name, code, error);                                                                       \
    }

/* Pipes, queues on the device, native and built-in kernels, and program destructors */
MAKE_NOTHING(CL_INVALID_OPERATION, cl_mem, clCreatePipe, cl_context, cl_mem_flags, cl_uint, cl_uint,
             const cl_pipe_properties *)
REFUSE(CL_INVALID_OPERATION, clSetDefaultDeviceCommandQueue, cl_context, cl_device_id, cl_command_queue)
REFUSE(CL_INVALID_OPERATION, clEnqueueNativeKernel, cl_command_queue, void (*)(void *), void *, size_t, cl_uint,
       const cl_mem *, const void **, cl_uint, const cl_event *, cl_event *)
REFUSE(CL_INVALID_OPERATION, clSetProgramReleaseCallback, cl_program, void (*)(cl_program, void *), void *)
REFUSE(CL_INVALID_MEM_OBJECT, clGetPipeInfo, cl_mem, cl_pipe_info, size_t, void *, size_t *)
MAKE_NOTHING(CL_INVALID_VALUE, cl_program, clCreateProgramWithBuiltInKernels, cl_context, cl_uint, const cl_device_id *,
             const char *)

/* Sub-devices */
REFUSE(CL_INVALID_VALUE, clCreateSubDevices, cl_device_id, const cl_device_partition_property *, cl_uint,
       cl_device_id *, cl_uint *)
REFUSE(CL_INVALID_VALUE, clCreateSubDevicesEXT, cl_device_id, const cl_device_partition_property_ext *, cl_uint,
       cl_device_id *, cl_uint *)
REFUSE(CL_INVALID_OPERATION, clRetainDeviceEXT, cl_device_id)
REFUSE(CL_INVALID_OPERATION, clReleaseDeviceEXT, cl_device_id)

/* Sharing with OpenGL and EGL */
MAKE_NOTHING(CL_INVALID_CONTEXT, cl_mem, clCreateFromGLBuffer, cl_context, cl_mem_flags, cl_GLuint)
MAKE_NOTHING(CL_INVALID_CONTEXT, cl_mem, clCreateFromGLTexture, cl_context, cl_mem_flags, cl_GLenum, cl_GLint,
             cl_GLuint)
MAKE_NOTHING(CL_INVALID_CONTEXT, cl_mem, clCreateFromGLTexture2D, cl_context, cl_mem_flags, cl_GLenum, cl_GLint,
             cl_GLuint)
MAKE_NOTHING(CL_INVALID_CONTEXT, cl_mem, clCreateFromGLTexture3D, cl_context, cl_mem_flags, cl_GLenum, cl_GLint,
             cl_GLuint)
MAKE_NOTHING(CL_INVALID_CONTEXT, cl_mem, clCreateFromGLRenderbuffer, cl_context, cl_mem_flags, cl_GLuint)
REFUSE(CL_INVALID_CONTEXT, clEnqueueAcquireGLObjects, cl_command_queue, cl_uint, const cl_mem *, cl_uint,
       const cl_event *, cl_event *)
REFUSE(CL_INVALID_CONTEXT, clEnqueueReleaseGLObjects, cl_command_queue, cl_uint, const cl_mem *, cl_uint,
       const cl_event *, cl_event *)
MAKE_NOTHING(CL_INVALID_CONTEXT, cl_event, clCreateEventFromGLsyncKHR, cl_context, cl_GLsync)
REFUSE(CL_INVALID_GL_OBJECT, clGetGLObjectInfo, cl_mem, cl_gl_object_type *, cl_GLuint *)
REFUSE(CL_INVALID_GL_OBJECT, clGetGLTextureInfo, cl_mem, cl_gl_texture_info, size_t, void *, size_t *)
REFUSE(CL_INVALID_OPERATION, clGetGLContextInfoKHR, const cl_context_properties *, cl_gl_context_info, size_t, void *,
       size_t *)
MAKE_NOTHING(CL_INVALID_OPERATION, cl_mem, clCreateFromEGLImageKHR, cl_context, CLeglDisplayKHR, CLeglImageKHR,
             cl_mem_flags, const cl_egl_image_properties_khr *)
REFUSE(CL_INVALID_OPERATION, clEnqueueAcquireEGLObjectsKHR, cl_command_queue, cl_uint, const cl_mem *, cl_uint,
       const cl_event *, cl_event *)
REFUSE(CL_INVALID_OPERATION, clEnqueueReleaseEGLObjectsKHR, cl_command_queue, cl_uint, const cl_mem *, cl_uint,
       const cl_event *, cl_event *)
MAKE_NOTHING(CL_INVALID_OPERATION, cl_event, clCreateEventFromEGLSyncKHR, cl_context, CLeglSyncKHR, CLeglDisplayKHR)
